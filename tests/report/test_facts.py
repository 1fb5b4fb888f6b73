"""The facts of summaries, against onnx, and their comparison."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.support.cli import SAMPLES, pbwalk, run

TEXT = """<ir_version: 10, opset_import: ["": 19]>
g (float[N, 4] x) => (float[N, ?] y) <float[4] w = {1, 2, 3, 4}> { y = Add(x, w) }"""


def summary(model):
    return json.loads(pbwalk("summary", "--to", "json", stdin=model.SerializeToString()))


def test_shapes_and_counts_are_data():
    actual = summary(onnx.parser.parse_model(TEXT))["facts"]
    assert actual["inputs"] == [{"name": "x", "type": "FLOAT", "shape": ["N", 4]}]
    assert actual["outputs"] == [{"name": "y", "type": "FLOAT", "shape": ["N", None]}]
    assert (actual["operators"], actual["opsets"]) == ({"Add": 1}, {"ai.onnx": 19})
    assert actual["weights"] == [
        {"name": "w", "type": "FLOAT", "shape": [4], "elements": 4, "bytes": 16}
    ]
    assert "facts" not in pbwalk("summary", SAMPLES / "control_flow.onnx")


def test_weight_bytes_are_those_of_raw_data():
    name, expected = "low_precision.onnx", {}
    for tensor in onnx.load(SAMPLES / name).graph.initializer:
        raw = numpy_helper.from_array(numpy_helper.to_array(tensor))
        kind = onnx.TensorProto.DataType.Name(tensor.data_type)
        size = len(raw.raw_data) + sum(map(len, raw.string_data))
        expected[kind] = expected.get(kind, 0) + size
    actual = json.loads(pbwalk("summary", "--to", "json", stdin=(SAMPLES / name).read_bytes()))
    assert actual["facts"]["weight_bytes"] == dict(actual["weight bytes"]) == expected


def test_external_weights_are_counted_unread():
    model = onnx.load(SAMPLES / "mlp_external.onnx", load_external_data=False)
    size = sum(4 * int(np.prod(each.dims)) for each in model.graph.initializer)
    assert summary(model)["facts"]["weight_bytes"] == {"FLOAT": size}


def test_training_and_functions_are_apart():
    model = onnx.parser.parse_model(TEXT + '<domain: "lab"> f () => () {}')
    algorithm = model.training_info.add().algorithm
    algorithm.initializer.append(numpy_helper.from_array(np.ones(3)))
    algorithm.node.add(op_type="Momentum")
    actual = summary(model)
    assert (actual["parameters"], actual["in training"]) == (4, 3)
    assert actual["operators"] == [["Add", 1]]
    assert (actual["functions"], actual["function domains"]) == (["f"], [["lab", 1]])
    assert actual["facts"]["functions"] == [{"name": "f", "domain": "lab"}]


def test_a_frozen_graphs_parameters_are_its_constants():
    text = """node { name: "k" op: "Const" attr { key: "value" value { tensor {
      dtype: DT_HALF tensor_shape { dim { size: 3 } dim { size: 5 } } half_val: 0 } } } }
    node { name: "s" op: "Const" attr { key: "value" value { tensor {
      dtype: DT_STRING string_val: "oak" } } } }"""
    facts = json.loads(pbwalk("summary", "--to", "json", "-t", "GraphDef", stdin=text))["facts"]
    assert (facts["parameters"], facts["weight_bytes"]) == (16, {"HALF": 30, "STRING": 3})


# ---- diff ----


@pytest.fixture
def compare(tmp_path):
    def both(change, *options, status=1):
        model = onnx.parser.parse_model(TEXT)
        onnx.save(model, tmp_path / "a.onnx")
        change(model.graph)
        onnx.save(model, tmp_path / "b.onnx")
        return pbwalk("diff", "a.onnx", "b.onnx", *options, cwd=tmp_path, status=status)

    return both


def widen(graph):
    graph.input[0].type.tensor_type.shape.dim[1].dim_value = 8
    graph.node[0].op_type = "Mul"


def test_the_summaries_come_first(compare):
    assert compare(widen, "--summary").splitlines() == [
        'summary .inputs.x.shape: ["N",4] -> ["N",8]',
        "summary .operators.Add: removed 1",
        "summary .operators.Mul: added 1",
        *compare(widen).splitlines(),
    ]
    assert json.loads(compare(widen, "--summary", "--to", "json"))[0] == {
        "path": ".inputs.x.shape",
        "kind": "summary",
        "old": ["N", 4],
        "new": ["N", 8],
    }


def test_summaries_that_agree(compare):
    assert compare(lambda graph: None, "--summary", status=0) == ""
    lines = compare(lambda graph: graph.initializer[0].float_data.reverse(), "--summary")
    assert lines.startswith("# the summaries agree\n.graph.initializer[0] | elements: 4 of 4")


def test_a_long_list_of_facts_is_cut(compare):
    def grow(graph):
        graph.initializer.extend(numpy_helper.from_array(np.ones(1), "v\n") for _ in range(30))

    printed = compare(grow, "--summary")
    assert 'summary .weights["v\\n#20"]: added ' in printed
    assert "summary .weights: 10 more differences; --full lists them\n" in printed
    assert compare(grow, "--summary", "--full").count("summary .weights[") == 30


def test_records_from_a_pipe_have_no_summary():
    path = SAMPLES / "trees.tfrecord"
    result = run("diff", "--summary", path, "-", stdin=path.read_bytes())
    assert result.returncode == 0
    assert b"--summary has no effect" in result.stderr


def test_a_scalar_constant_shows_its_value(compare):
    def add(graph):
        value = numpy_helper.from_array(np.float32(0.25))
        name = "/encoder/layers.11/attention/Constant"
        graph.node.append(helper.make_node("Constant", [], [f"{name}_output"], name, value=value))

    assert compare(add).endswith("... } = FLOAT[] [0.25]\n")


def test_a_scalar_that_changes_is_its_two_values(tmp_path):
    for name, value in [("a.pb", 1.5), ("b.pb", 2)]:
        onnx.save_tensor(numpy_helper.from_array(np.float32(value)), tmp_path / name)
    printed = pbwalk("diff", "-t", "onnx.TensorProto", "a.pb", "b.pb", cwd=tmp_path, status=1)
    assert printed == ". | elements: 1.5 -> 2.0\n"
