"""The messages, classes and modules of google.protobuf, given to this module."""

import subprocess
import sys

import onnx
import pbwalk
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2
from google.protobuf.timestamp_pb2 import Timestamp

from tests.support.cli import SAMPLES

PATH = SAMPLES / "control_flow.onnx"
THEIRS = onnx.load(PATH)
OP_TYPES = [node.op_type for node in THEIRS.graph.node]


def test_a_generated_message_is_assigned_merged_and_packed():
    graph = pbwalk.Schema.builtin().message("onnx.GraphProto")(node=THEIRS.graph.node)
    graph.input.append(THEIRS.graph.input[0])
    graph.input[0].type = THEIRS.graph.output[0].type
    graph.merge(THEIRS.graph)
    expected = onnx.GraphProto(node=THEIRS.graph.node, input=THEIRS.graph.input[:1])
    expected.input[0].type.CopyFrom(THEIRS.graph.output[0].type)
    expected.MergeFrom(THEIRS.graph)
    assert graph.serialize() == expected.SerializeToString()
    for misuse in graph.node.append, graph.merge:
        with pytest.raises(pbwalk.WrongTypeError, match=r"onnx\.ModelProto"):
            misuse(THEIRS)
    holder = pbwalk.Schema.load("google/protobuf/any.proto").message("Any")()
    holder.pack(Timestamp(seconds=3))
    assert holder.unpack(Timestamp).seconds == 3


def test_a_generated_struct_is_a_message_though_it_is_a_mapping():
    schema = pbwalk.Schema.load(struct_pb2)
    theirs = struct_pb2.Struct()
    theirs.update({"fields": {}, "list": [1]})
    value = schema.message("Value")(struct_value=theirs)
    assert value.unwrap() == {"fields": {}, "list": [1]}
    row = schema.message("ListValue")(values=[theirs, theirs["list"], theirs.fields["list"]])
    assert row.unwrap() == [value.unwrap(), [1], [1]]


def test_a_generated_message_is_queried():
    expression = ".graph.node[].op_type"
    for type in None, onnx.ModelProto, pbwalk.load(PATH).descriptor:
        assert list(pbwalk.Query(expression, type).run(THEIRS)) == OP_TYPES
    ours = pbwalk.from_generated(THEIRS)
    assert list(ours.query(expression)) == OP_TYPES and ours == pbwalk.load(PATH)
    assert next(ours.query("$node.op_type", node=THEIRS.graph.node[0])) == OP_TYPES[0]
    assert pbwalk.Query('.graph.name = "new"').edit(THEIRS).graph.name == "new"
    assert pbwalk.diff(THEIRS, PATH) == [] and pbwalk.check(THEIRS)
    with pytest.raises(pbwalk.WrongTypeError):
        pbwalk.from_generated(THEIRS.graph, ours.descriptor)


def test_generated_messages_are_written_as_records(tmp_path):
    pbwalk.write_records(tmp_path / "nodes.tfrecord", THEIRS.graph.node)
    nodes = pbwalk.records(tmp_path / "nodes.tfrecord", type=onnx.NodeProto)
    assert [node.op_type for node in nodes] == OP_TYPES


def test_generated_code_serves_as_a_schema():
    module = sys.modules[onnx.ModelProto.__module__.replace("onnx_pb", "onnx_ml_pb2")]
    files = descriptor_pb2.FileDescriptorSet()
    module.DESCRIPTOR.CopyToProto(files.file.add())
    descriptor = onnx.ModelProto.DESCRIPTOR
    for schema in module, onnx.ModelProto, descriptor, descriptor.file, [struct_pb2, module], files:
        model = pbwalk.load(PATH, schema=schema, type="onnx.ModelProto")
        assert model.graph.node[0].op_type == OP_TYPES[0]
    assert pbwalk.load(PATH, type=descriptor).descriptor.schema == pbwalk.Schema.load(module)
    with pytest.raises(pbwalk.WrongTypeError, match="not both"):
        pbwalk.Schema.load([module, "google/protobuf/any.proto"])
    with pytest.raises(pbwalk.WrongTypeError, match="class or descriptor"):
        pbwalk.load(PATH, type=module)


def test_generated_code_is_described_and_compared():
    assert [field["name"] for field in pbwalk.describe(Timestamp)["fields"]] == ["seconds", "nanos"]
    assert pbwalk.describe(struct_pb2.NullValue)["full_name"] == "google.protobuf.NullValue"
    assert pbwalk.describe(struct_pb2)["name"] == "google/protobuf/struct.proto"
    assert pbwalk.compat(onnx.ModelProto, onnx.ModelProto) == []
    assert "onnx.MapProto" in str(pbwalk.compat(onnx.onnx_data_pb2, onnx.ModelProto))


def test_imports_and_extensions_come_along():
    sources = {
        "base.proto": 'import "google/protobuf/timestamp.proto"; message Base {'
        "  required int32 id = 1; optional google.protobuf.Timestamp at = 2; extensions 9; }",
        "more.proto": 'import "base.proto"; extend Base { optional string note = 9; }',
    }
    ours = pbwalk.Schema.from_source({k: f'syntax = "proto2"; {v}' for k, v in sources.items()})
    pool = descriptor_pool.DescriptorPool()
    files = descriptor_pb2.FileDescriptorSet.FromString(ours.descriptor_set).file
    theirs = message_factory.GetMessages(files, pool)["Base"](at={"seconds": 1})
    theirs.Extensions[pool.FindExtensionByName("note")] = "x"
    assert pbwalk.from_generated(theirs).to_dict() == {"at": {"seconds": 1}, "[note]": "x"}


def test_google_protobuf_is_never_imported():
    script = """if True:
        import datetime, sys, pbwalk
        value = pbwalk.Schema.load(["google/protobuf/struct.proto"]).message("Value")
        assert value.from_dict({"a": [1]}).to_dict(json=True) == {"a": [1]}
        assert not any(name.startswith("google.protobuf") for name in sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
