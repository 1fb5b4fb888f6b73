"""Prints what Python protobuf makes of the cases of real_types_test.cc: name, bytes and text.

The arguments are TensorFlow's .proto files.
"""

import subprocess
import sys

import onnx
from google.protobuf import descriptor_pb2, message_factory, text_format

ROOT = next(path for path in sys.argv if path.endswith("/struct.proto")).split("tensorflow/core")[0]
FILES = ["tensorflow/core/protobuf/struct.proto", "tensorflow/core/protobuf/meta_graph.proto"]
FILES += ["tensorflow/core/framework/variable.proto"]
COMPILE = ["protoc", "-I", ROOT, "--include_imports", "-o", "/dev/stdout", *FILES]
descriptors = descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(COMPILE))
classes = message_factory.GetMessages(descriptors.file)
Value = classes["tensorflow.StructuredValue"]
BytesList = classes["tensorflow.CollectionDef"].BytesList


def emit(name, message):
    text = text_format.MessageToString(message).encode()
    print(name, message.SerializeToString(deterministic=True).hex(), text.hex(), sep="\t")


SHAPE = {"dim": [{"size": -1}, {"size": 3, "name": "rgb"}]}
TENSOR = {"dtype": "DT_FLOAT", "tensor_shape": SHAPE, "float_val": [0.5, -2.25]}
ONE = {"int64_value": 1}
WORD = {"string_value": "word"}
MEMBERS = {
    "none_value": {},
    "float64_value": 1.5,
    "int64_value": -(2**63),
    "string_value": "",
    "bool_value": False,
    "tensor_shape_value": SHAPE,
    "tensor_dtype_value": "DT_BFLOAT16",
    "tensor_spec_value": {"name": "x", "shape": SHAPE, "dtype": "DT_INT32"},
    "type_spec_value": {"type_spec_class": "RAGGED_TENSOR_SPEC", "type_state": ONE},
    "bounded_tensor_spec_value": {"name": "b", "minimum": TENSOR},
    "list_value": {"values": [ONE, WORD]},
    "tuple_value": {"values": [WORD, ONE]},
    "dict_value": {"fields": {"z": ONE, "a": WORD}},
    "named_tuple_value": {"name": "Point", "values": [{"key": "x", "value": ONE}]},
    "tensor_value": TENSOR,
    "numpy_value": TENSOR,
}
for member, content in MEMBERS.items():
    value = Value(**{member: content})
    emit(member, value)
    emit(
        member + " nested", Value(dict_value={"fields": {"k": {"list_value": {"values": [value]}}}})
    )
    value.MergeFrom(Value(**{member: content}))
    emit(member + " merged", value)

strings = BytesList()
strings.value.append(b"a")
emit("add", strings)
strings.value.extend([b"", b"\0\xff", b"d"])
emit("add all", strings)
strings.value[1] = b"b"
emit("set at", strings)
del strings.value[0]
emit("remove", strings)
strings.value.insert(1, b"inserted")
emit("insert", strings)
strings.MergeFrom(BytesList(value=[b"e"]))
emit("merge", strings)
strings.MergeFromString(b"\x0a\x01f\x10\x07")
emit("merge bytes", strings)
strings.ClearField("value")
emit("clear field", strings)

VARIABLE = r'value: "\n\017conv1/weights:0\022\024conv1/weights/Assign\032\024conv1/weights/read:0"'
strings = text_format.Parse(VARIABLE, BytesList())
emit("variable list", strings)
emit("variable", classes["tensorflow.VariableDef"].FromString(strings.value[0]))

info = onnx.ValueInfoProto(name="x", doc_string="", metadata_props=[{"key": "k", "value": "v"}])
info.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
emit("value info", info)
info.name = "y"
emit("value info renamed", info)
