"""The cookbook's recipes, on its own samples and on a variety of the onnx package's models."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from tests.support.cli import ROOT, SAMPLES, pbwalk, run
from tests.support.typed import typed

PAGE = (ROOT / "docs/cookbook.md").read_text()
PROGRAMS = dict(re.findall(r"^```jq (\S+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
# The arguments of each edit, by the name of its output. The last is its input.
EDITS = {
    name: shlex.split(command)
    for command, name in re.findall(r"^\$ pbwalk edit (.*?) -o (\w+)\.onnx$", PAGE, re.M | re.S)
}
DATA = Path(onnx.__file__).parent / "backend/test/data"
MODELS = [
    DATA / "light/light_squeezenet.onnx",
    DATA / "light/light_shufflenet.onnx",
    *(
        DATA / f"node/test_{name}/model.onnx"
        for name in [
            "loop16_seq_none",
            "loop11",
            "if_opt",
            "scan9_sum",
            "identity_sequence",
            "clip",
        ]
    ),
    *sorted(DATA.glob("pytorch-*/*/model.onnx"))[::15],
    *sorted(DATA.glob("simple/*/model.onnx"))[::6],
    *sorted(DATA.glob("node/*/model.onnx"))[::80],
]


def edited(folder, arguments):
    """The files among the arguments are the page's programs, or are relative to the folder."""
    for name, text in PROGRAMS.items():
        (folder / name).write_text(text)
    arguments = [
        folder / each if each in [*PROGRAMS, arguments[-1]] else each for each in arguments
    ]
    output = folder / "edited.onnx"
    pbwalk("edit", *arguments, "-o", output)
    onnx.checker.check_model(output, full_check=True)
    return onnx.load(output)


def real_inputs(graph):
    weights = {each.name for each in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


def test_the_pages_own_edits(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "samples", copy_function=shutil.copyfile)
    models = {name: edited(folder, arguments) for name, arguments in EDITS.items()}
    assert set(models) == {"renamed", "dynamic", "stripped", "part"}

    assert b"\x0a\x01x" not in models["renamed"].SerializeToString()
    assert models["dynamic"].graph.output[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    assert "doc_string" in str(onnx.load(folder / "control_flow.onnx"))
    assert "doc_string" not in str(models["stripped"])
    feed = {"x": numpy.ones((1, 32), numpy.float32)}
    whole = ReferenceEvaluator(onnx.load(folder / "mlp_external.onnx")).run(["r"], feed)
    assert numpy.array_equal(ReferenceEvaluator(models["part"]).run(None, feed), whole)


def parsed(folder, text):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 19]> ' + text)
    onnx.save(model, folder / "model.onnx")
    return model


def test_an_unnamed_dimension_is_not_known_to_be_the_batch(tmp_path):
    parsed(tmp_path, "g (float[?, 4] x, float[?] s) => (float[?] y) { y = Identity(s) }")
    graph = edited(tmp_path, ["-f", "dynamic.jq", "model.onnx"]).graph
    firsts = [each.type.tensor_type.shape.dim[0] for each in [*graph.input, *graph.output]]
    assert [each.dim_param for each in firsts] == ["batch", "", ""]


def test_reshapes_that_fix_the_batch_are_found(tmp_path):
    parsed(
        tmp_path,
        """g (float[3, 4] x) => (float[3, 4] d) <int64[2] s = {3, -1}, int64[2] free = {-1, 4}> {
          t = Constant <value = int64[2] {3, 4}> ()  u = Constant <value_ints = [3, 4]> ()
          a = Reshape(x, s)  b = Reshape(a, t)  c = Reshape(b, u)  d = Reshape(c, free) }""",
    )
    result = run("edit", PROGRAMS["dynamic.jq"], tmp_path / "model.onnx", "-o", "-")
    assert re.findall(rb"Reshape to (\w+)", result.stderr) == [b"a", b"b", b"c"]


def test_stack_traces_are_stripped_and_the_models_own_properties_kept(tmp_path):
    model = parsed(tmp_path, "g (float[1] x) => (float[1] y) { y = Relu(x) }")
    for part in [model.graph, model.graph.node[0], model.graph.input[0]]:
        part.metadata_props.add(key="stack_trace", value="net.py")
    model.metadata_props.add(key="labels", value="oak")
    onnx.save(model, tmp_path / "model.onnx")
    stripped = str(edited(tmp_path, [*EDITS["stripped"][:-1], "model.onnx"]))
    assert "net.py" not in stripped
    assert "oak" in stripped


def test_scalars_of_both_kinds_and_nothing_else():
    event = """step: 3 summary {
      value { tag: "old" simple_value: 0 }
      value { tag: "new" tensor { dtype: DT_DOUBLE double_val: 0.5 } }
      value { tag: "text" tensor { dtype: DT_STRING string_val: "1" } }
      value { tag: "row" tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } } }
      value { tag: "histogram" histo {} }
    }"""
    printed = pbwalk("query", "-r", "-t", "tensorflow.Event", PROGRAMS["scalars.jq"], stdin=event)
    assert printed == '"old",3,0\n"new",3,0.5\n'


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_recipes_on_other_models(tmp_path, path):
    graph = onnx.load(path).graph
    inputs = real_inputs(graph)
    lines = pbwalk("query", "-r", PROGRAMS["inputs.jq"], path).splitlines()
    assert [line.split(": ")[0] for line in lines] == [each.name for each in inputs]
    assert "null" not in "".join(lines)

    assert "doc_string" not in str(edited(tmp_path, [*EDITS["stripped"][:-1], path]))

    old = (inputs or graph.output)[0].name
    rename = [old if each == "x" else each for each in EDITS["renamed"][:-1]]
    renamed = edited(tmp_path, [*rename, path]).graph
    assert (real_inputs(renamed) or renamed.output)[0].name == "image"

    output = typed(graph.output[-1])
    part = edited(tmp_path, ["-f", "extract.jq", "--argjson", "output", json.dumps(output), path])
    assert list(part.graph.output) == [graph.output[-1]]

    dynamic = edited(tmp_path, [*EDITS["dynamic"][:-1], path]).graph
    firsts = [
        dim for each in [*inputs, *graph.output] for dim in each.type.tensor_type.shape.dim[:1]
    ]
    for dim in [each for each in firsts if each == firsts[0] and each.ByteSize()] or firsts[:1]:
        dim.dim_param = "batch"
    assert (dynamic.input, dynamic.output) == (graph.input, graph.output)
