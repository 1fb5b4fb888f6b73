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

from tests.support.cli import ROOT, SAMPLES, pbwalk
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
    for dim in [each for each in firsts if each == firsts[0]]:
        dim.dim_param = "batch"
    assert (dynamic.input, dynamic.output) == (graph.input, graph.output)
