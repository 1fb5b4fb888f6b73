"""The built-in summaries, against onnx and Python protobuf."""

import json
import math
import struct
from collections import Counter
from pathlib import Path

import onnx
import pytest
from google.protobuf import descriptor_pb2, message_factory

from tests.support.cli import SAMPLES, pbwalk, protoc, run

LIGHT_MODELS = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))


def summary(path, *options, **rest):
    return json.loads(pbwalk("summary", "--to", "json", *options, path, **rest))


@pytest.fixture(scope="module")
def tensorflow():
    root = Path("../pbwalk_tensorflow")
    names = ["protobuf/saved_model", "example/example", "util/event"]
    data = protoc(
        f"-I{root}",
        "--include_imports",
        "-o/dev/stdout",
        *(f"tensorflow/core/{name}.proto" for name in names),
    )
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(data).file)
    return lambda name: classes[f"tensorflow.{name}"].FromString


def records(name):
    data = (SAMPLES / name).read_bytes()
    while data:
        (size,) = struct.unpack_from("<Q", data)
        yield data[12 : 12 + size]
        data = data[size + 16 :]


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] * attribute.HasField("g") + list(attribute.graphs):
                yield from graphs(inner)


def declared(value):
    tensor = value.type.tensor_type
    sizes = ",".join(dim.dim_param or str(dim.dim_value) for dim in tensor.shape.dim)
    return f"{value.name}: {onnx.TensorProto.DataType.Name(tensor.elem_type)}[{sizes}]"


@pytest.mark.parametrize(
    "path", [*sorted(SAMPLES.glob("*.onnx")), *LIGHT_MODELS[:3]], ids=lambda path: path.name
)
def test_onnx(path):
    model = onnx.load(path, load_external_data=False)
    actual = summary(path)
    stored = {tensor.name for tensor in model.graph.initializer}
    assert actual["inputs"] == [
        declared(each) for each in model.graph.input if each.name not in stored
    ]
    assert actual["outputs"] == [declared(each) for each in model.graph.output]
    assert actual["opsets"] == [
        [each.domain or "ai.onnx", each.version] for each in model.opset_import
    ]
    bodies = [graph for root in [model.graph, *model.functions] for graph in graphs(root)]
    assert dict(actual["operators"]) == Counter(
        f"{node.domain}.{node.op_type}".lstrip(".") for body in bodies for node in body.node
    )
    counts = [math.prod(each.dims) for graph in graphs(model.graph) for each in graph.initializer]
    assert actual["parameters"] == sum(counts)
    constants = [
        math.prod(node.attribute[0].t.dims)
        for body in bodies
        for node in body.node
        if node.op_type == "Constant" and node.attribute[0].HasField("t")
    ]
    assert (actual["in constants"] or 0) == sum(constants)
    counts += constants
    assert [row[2] for row in actual["largest tensors"]] == sorted(counts, reverse=True)[:5]
    assert len(pbwalk("summary", path).splitlines()) <= 40


def test_weights_in_constant_nodes_and_sparse_initializers():
    make = onnx.helper
    constant = make.make_node("Constant", [], ["w"], value=make.make_tensor("", 1, [2, 3], [0] * 6))
    sparse = make.make_sparse_tensor(
        make.make_tensor("s", 1, [2], [1, 2]), make.make_tensor("", 7, [2], [0, 9]), [10]
    )
    unnamed = make.make_tensor_value_info("x", 1, ["", None, 0])
    graph = make.make_graph([constant], "g", [unnamed], [], sparse_initializer=[sparse])
    actual = summary("-", stdin=make.make_model(graph).SerializeToString())
    assert (actual["parameters"], actual["in constants"]) == (2, 6)
    assert actual["largest tensors"] == [["w", "FLOAT[2,3]", 6], ["s", "sparse FLOAT[10]", 2]]
    assert actual["inputs"] == ["x: FLOAT[?,?,0]"]


def test_a_model_without_nodes_lists_no_operator():
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], []))
    assert summary("-", stdin=model.SerializeToString())["operators"] == []
    assert summary("-", "-t", "GraphDef", stdin="versions {}")["operators"] == []


def test_a_limit_shows_in_the_title():
    assert "--limit 3\n" in pbwalk("summary", "--limit", 3, SAMPLES / "trees.tfrecord")
    assert "--limit" not in pbwalk("summary", "--limit", 30, SAMPLES / "trees.tfrecord")


def test_json_of_several_files_names_each():
    names = ["trees.tfrecord", "control_flow.onnx"]
    lines = pbwalk("summary", "--to", "json", *names, cwd=SAMPLES).splitlines()
    assert list(map(json.loads, lines)) == [
        {"file": name, "message_type": kind, **summary(SAMPLES / name)}
        for name, kind in zip(names, ["tensorflow.Example", "onnx.ModelProto"], strict=True)
    ]


def test_features_with_odd_names_and_no_kind():
    text = """features {
      feature { key: "" value {} }
      feature { key: "a  b" value { float_list { value: [1, 2] } } }
      feature { key: "records" value { int64_list {} } }
    }"""
    assert summary("-", "-t", "tensorflow.Example", stdin=text) == {
        "records": 1,
        "features": [
            ["", "none", "length 0"],
            ["a  b", "float", "length 2"],
            ["records", "int64", "length 0"],
        ],
        "facts": {
            "records": 1,
            "features": [
                {"name": name, "types": [kind], "count": 1, "min_length": size, "max_length": size}
                for name, kind, size in [
                    ("", "none", 0),
                    ("a  b", "float", 2),
                    ("records", "int64", 0),
                ]
            ],
        },
    }


def test_records_that_the_summary_leaves_out_are_mentioned():
    line = pbwalk("convert", SAMPLES / "control_flow.onnx", "--to", "json", "--to-framing", "lines")
    assert b"leaves out record 2" in run("summary", stdin=line * 2).stderr
    assert run("summary", "--limit", 1, stdin=line * 2).stderr == b""
    assert run("summary", stdin=line).stderr == b""
    assert run("summary", stdin=line + "{").returncode == 2


def test_saved_model(tensorflow):
    (meta,) = tensorflow("SavedModel")(
        (SAMPLES / "classifier_savedmodel/saved_model.pb").read_bytes()
    ).meta_graphs
    actual = summary(SAMPLES / "classifier_savedmodel")
    assert actual["tags"] == [", ".join(meta.meta_info_def.tags)]
    signature = meta.signature_def["serving_default"]
    assert actual["signatures"][0][0] == "serving_default"
    assert [row[2].split(":")[0] for row in actual["signatures"]] == sorted(
        signature.inputs
    ) + sorted(signature.outputs)
    nodes = [
        *meta.graph_def.node,
        *(node for each in meta.graph_def.library.function for node in each.node_def),
    ]
    assert dict(actual["operators"]) == Counter(node.op for node in nodes)
    assert [row[0] for row in actual["variables"]] == [
        node.name for node in meta.graph_def.node if node.op == "VarHandleOp"
    ]


def test_graphs_in_binary_and_text(tensorflow):
    graph = tensorflow("GraphDef")((SAMPLES / "convnet_frozen.pb").read_bytes())
    actual = summary(SAMPLES / "convnet_frozen.pb")
    assert actual == summary(SAMPLES / "convnet_frozen.pbtxt")
    assert dict(actual["operators"]) == Counter(node.op for node in graph.node)
    assert actual["outputs"] == [graph.node[-1].name]
    assert [row[0] for row in summary(SAMPLES / "convnet.meta")["variables"]][:2] == [
        "conv1/weights",
        "conv1/biases",
    ]


def test_examples(tensorflow):
    examples = [tensorflow("Example")(each).features.feature for each in records("trees.tfrecord")]
    actual = summary(SAMPLES / "trees.tfrecord.gz")
    assert actual["records"] == len(examples)
    assert [row[0] for row in actual["features"]] == sorted(
        {key for each in examples for key in each}
    )
    for name, kind, length, *_ in actual["features"]:
        sizes = [
            len(getattr(each[name], f"{kind}_list").value) for each in examples if name in each
        ]
        assert length == f"length {min(sizes)}" + f" to {max(sizes)}" * (min(sizes) < max(sizes))
    assert summary(SAMPLES / "trees.tfrecord", "--limit", 3)["records"] == 3
    assert summary(SAMPLES / "clicks_sequence.tfrecord")["records"] == 5


@pytest.mark.parametrize("name", ["events.out.tfevents.train.v1", "events.out.tfevents.train.v2"])
def test_events(tensorflow, name):
    last = {}
    for event in map(tensorflow("Event"), records(name)):
        for value in event.summary.value:
            if value.HasField("simple_value"):
                last[value.tag] = (event.step, value.simple_value)
            elif value.tensor.dtype == 1:
                last[value.tag] = (event.step, *struct.unpack("<f", value.tensor.tensor_content))
    rows = {row[0]: row for row in summary(SAMPLES / name)["tags"]}
    assert last
    for tag, (step, value) in last.items():
        assert rows[tag][2].endswith(f" {step}")
        assert float(rows[tag][3].removeprefix("last ")) == pytest.approx(value)


def test_events_that_are_no_numbers():
    event = """summary {
      value { tag: "flag" tensor { dtype: DT_BOOL bool_val: false } }
      value { tag: "histogram" histo {} }
      value { tag: "notes" tensor { dtype: DT_STRING string_val: "NOTES" } }
      value { tag: "opaque" tensor { dtype: DT_VARIANT } }
      value { node_name: "zero" simple_value: 0 }
    }""".replace("NOTES", "é" * 500)
    rows = summary("-", "-t", "tensorflow.Event", stdin=event)["tags"]
    assert [(row[0], row[3]) for row in rows] == [
        ("flag", "last false"),
        ("histogram", "(histo)"),
        ("notes", "last " + "é" * 500),
        ("opaque", "(tensor)"),
        ("zero", "last 0"),
    ]
    assert " " + "é" * 57 + "...\n" in pbwalk("summary", "-t", "tensorflow.Event", stdin=event)


def test_any_other_type_lists_its_fields():
    node = onnx.helper.make_node("Relu", ["x"], ["y", "z"], doc_string="d" * 100)
    assert summary("-", "-t", "NodeProto", stdin=node.SerializeToString())["fields"] == [
        ["input", "1 element", '"x"'],
        ["output", "2 elements", '"y", "z"'],
        ["op_type", '"Relu"'],
        ["doc_string", f'"{"d" * 48}"...'],
    ]


def test_any_other_type_counts_keys_and_looks_inside():
    text = 'attr { key: "a" value { i: 1 } } attr { key: "b" value { i: 2 } }'
    actual = summary("-", "-t", "tensorflow.NodeDef", stdin=text)
    assert actual["fields"] == [["attr", "2 keys", '"a", "b"']]
    assert actual["inside"] == [["attr[].i", "2 values", "1, 2"]]

    files = descriptor_pb2.FileDescriptorSet()
    descriptor_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    types = files.file[0].message_type
    rows = {path: rest for path, *rest in summary("-", stdin=files.SerializeToString())["inside"]}
    assert rows["file[].message_type"][0] == f"{len(types)} elements"
    assert rows["file[].message_type"][1].startswith(f'"{types[0].name}", ')
    assert rows["file[].message_type[].field"][0] == f"{sum(len(t.field) for t in types)} elements"


def test_a_total_is_the_summary_of_the_shards_joined(tmp_path):
    trees = SAMPLES / "trees.tfrecord"
    (tmp_path / "joined.tfrecord").write_bytes(trees.read_bytes() * 2)
    shards = (trees, SAMPLES / "trees.tfrecord.gz")
    for options in ([], ["--skip", 25], ["--limit", 30]):
        joined = pbwalk("summary", tmp_path / "joined.tfrecord", "--to", "json", *options)
        assert pbwalk("summary", "--total", *shards, "--to", "json", *options) == joined
    size = sum(shard.stat().st_size for shard in shards)
    title = pbwalk("summary", "--total", *shards).splitlines()[0]
    assert title.replace(",", "") == f"2 files: tensorflow.Example {size} bytes"


def test_a_total_has_every_file_or_is_not_given():
    trees = SAMPLES / "trees.tfrecord"
    for other, cause in [("clicks_sequence.tfrecord", "of one type"), ("none", "cannot open")]:
        result = run("summary", "--total", trees, SAMPLES / other)
        assert (result.returncode, result.stdout) == (2, b"") and cause in result.stderr.decode()
