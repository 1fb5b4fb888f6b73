"""The built-in rules for ONNX, against onnx.checker."""

import os
import random
import re
from pathlib import Path

import onnx
import pytest
from onnx import helper

from tests.support.cli import SAMPLES, pbwalk, run

MODELS = sorted((Path(onnx.__file__).parent / "backend/test/data").rglob("*.onnx"))
EFFORT = int(os.environ.get("PBWALK_EFFORT", "1"))


def as_stream(models):
    """One input, so that the rules are compiled once and not for each model."""
    records = (each if isinstance(each, bytes) else each.SerializeToString() for each in models)
    return b"".join(len(data).to_bytes(4, "little") + data for data in records)


def check_all(models):
    options = ["-t", "onnx.ModelProto", "--framing", "u32le", "--strict", "--full"]
    result = run("check", *options, stdin=as_stream(models))
    assert result.stderr == b""
    return result.stdout.decode()


def accepts(model):
    try:
        onnx.checker.check_model(model)
    except onnx.checker.ValidationError:
        return False
    return True


def test_no_false_alarm():
    assert len(MODELS) > 1900
    printed = check_all(path.read_bytes() for path in MODELS)
    assert printed == f"<stdin>: ok (onnx.ModelProto, {len(MODELS)} records)\n"


# ---- Mutations ----


def scopes(body):
    yield body
    for node in body.node:
        for attribute in node.attribute:
            for inner in [attribute.g] * attribute.HasField("g") + list(attribute.graphs):
                yield from scopes(inner)


def name_of(value):
    return value if isinstance(value, str) else value.name


def mutate(model, rng):
    """Each change may or may not break the model, which is for the checker to say."""
    bodies = [body for root in [model.graph, *model.functions] for body in scopes(root)]
    names = [name for body in bodies for node in body.node for name in node.output]
    names += [name_of(each) for body in bodies for each in body.input]
    name = rng.choice([*filter(None, names), "absent"])
    body = rng.choice([each for each in bodies if each.node])
    index = rng.randrange(len(body.node))
    node, is_graph = body.node[index], isinstance(body, onnx.GraphProto)
    kind = rng.randrange(9)
    if kind == 0 and node.input:
        node.input[0] = name
    elif kind == 1 and is_graph:
        node.output[0] = name
    elif kind == 2:
        body.node.insert(rng.randrange(len(body.node)), node)
    elif kind == 3:
        body.node.insert(rng.randrange(len(body.node)), body.node.pop(index))
    elif kind == 4 and is_graph:
        del body.node[index]
    elif kind == 5 and is_graph:
        rng.choice([*body.output, *body.input, *body.initializer]).name = name
    elif kind == 6 and is_graph and body.initializer:
        body.initializer.append(rng.choice(body.initializer))
    elif kind == 7 and node.attribute:
        node.attribute.append(rng.choice(node.attribute))
    elif kind == 8:
        rng.choice(rng.choice([model, *model.functions]).opset_import).domain = "elsewhere"


def test_the_checkers_verdict_on_mutations():
    rng = random.Random(7)
    small = [onnx.load(path) for path in MODELS if path.stat().st_size < 10_000]
    nested = [each for each in small if len(list(scopes(each.graph))) > 1]
    nested.append(onnx.load(SAMPLES / "control_flow.onnx"))
    mutants = []
    for original in rng.choices(small, k=600 * EFFORT) + rng.choices(nested, k=600 * EFFORT):
        mutants.append(onnx.ModelProto.FromString(original.SerializeToString()))
        mutate(mutants[-1], rng)
    expected = {number for number, each in enumerate(mutants, 1) if not accepts(each)}
    assert 0.3 < len(expected) / len(mutants) < 0.8
    actual = set(map(int, re.findall(r"^<stdin>: record (\d+)", check_all(mutants), re.M)))
    assert [onnx.printer.to_text(mutants[number - 1]) for number in actual ^ expected][:3] == []


# ---- Findings ----

HEAD = '<ir_version: 10, opset_import: ["": 19, "lab": 1]> g (float[1] x, bool c) => (float[1] y)'
CALL = '{y = lab.f(x)} <domain: "lab", opset_import: ["": 19]>'
ELSE = "else_branch = b () => (float[1] e) {e = Relu(x)}"
THEN = ".graph.node[0].attribute[0].g"


def branch(text, after=""):
    return f"{{y = If(c) <then_branch = a () => {text}, {ELSE}> {after}}}"


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("{y = Add(x, z)}", '.graph.node[0].input[1]: the input "z" is defined nowhere'),
        (
            "{y = Relu(z) z = Relu(x)}",
            '.graph.node[0].input[0]: the input "z" is used before the node that produces it',
        ),
        (
            "{y = Relu(y)}",
            '.graph.node[0].input[0]: the input "y" is used before the node that produces it',
        ),
        ("{y = Relu(x) y = Relu(x)}", '.graph.node[1].output[0]: "y" is defined twice'),
        ("{y, y = Dropout(x)}", '.graph.node[0].output[1]: "y" is defined twice'),
        ("{y = Relu(x) x = Relu(y)}", '.graph.node[1].output[0]: "x" is defined twice'),
        (
            "<float[1] w = {1}, float[1] w = {2}> {y = Relu(x)}",
            '.graph.initializer[1].name: "w" is defined twice',
        ),
        ("{z = Relu(x)}", '.graph.output[0].name: nothing produces the output "y"'),
        ("{y = odd.Op(x)}", '.graph.node[0]: the domain "odd" has no opset in the model'),
        (
            "{y = Elu <alpha = 1.0, alpha = 2.0> (x)}",
            '.graph.node[0].attribute[1].name: the attribute "alpha" is defined twice',
        ),
        (
            branch("(float[1] t) {t = Relu(e)}"),
            f'{THEN}.node[0].input[0]: the input "e" is defined nowhere',
        ),
        (
            branch("(float[1] t) {t = Relu(z)}", "z = Relu(x)"),
            f'{THEN}.node[0].input[0]: the input "z" is used before the node that produces it',
        ),
        (branch("(float[1] x) {x = Relu(c)}"), f'{THEN}.node[0].output[0]: "x" is defined twice'),
        (
            branch("(float[1] x) {}"),
            f'{THEN}.output[0].name: nothing produces the output "x" in this subgraph',
        ),
        (
            CALL + "f (a) => (b) {b = Relu(x)}",
            '.functions[0].node[0].input[0]: the input "x" is defined nowhere',
        ),
        (CALL + "f (a, a) => (b) {b = Relu(a)}", '.functions[0].input[1]: "a" is defined twice'),
        (
            CALL + "f (a) => (b) {b = lab.g(a)}",
            '.functions[0].node[0]: the domain "lab" has no opset in the function',
        ),
        (
            CALL + 'f (a) => (b) {b = Relu(a)} <domain: "lab"> f (a) => (a) {}',
            '.functions[1]: "lab.f" is defined twice',
        ),
        ('{y = Clip(x, "", x) z, "" = Dropout(y) w, "" = Dropout(y)}', None),
        ("<float[1] x = {1}> {y = Relu(x)}", None),
        (branch("(float[1] y) <float[1] x = {1}> {y = Relu(x)}"), None),
    ],
)
def test_findings(text, finding):
    model = onnx.parser.parse_model(HEAD + text)
    assert accepts(model) == (not finding)
    printed = pbwalk("check", stdin=model.SerializeToString()).splitlines()
    assert printed == [f"<stdin>: {finding}"] * bool(finding) + ["<stdin>: ok (onnx.ModelProto)"]


def test_a_functions_output_must_be_produced_although_the_checker_lets_that_pass():
    model = onnx.parser.parse_model(HEAD + CALL + "f (a) => (b) {d = Relu(a)}")
    printed = pbwalk("check", "--strict", stdin=model.SerializeToString(), status=1)
    assert '.functions[0].output[0]: nothing produces the output "b"' in printed


def test_sparse_initializers_and_models_from_before_opsets():
    values, indices = helper.make_tensor("w", 1, [1], [1]), helper.make_tensor("", 7, [1], [0])
    model = onnx.parser.parse_model(HEAD + "{y = Add(x, w)}")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [1]))
    old = onnx.parser.parse_model("<ir_version: 2> g (float[1] x) => (float[1] y) {y = Relu(x)}")
    assert accepts(model) and accepts(old)
    assert check_all([model, old]) == "<stdin>: ok (onnx.ModelProto, 2 records)\n"
    model.graph.initializer.append(values)
    old.ir_version = 3
    assert not accepts(model) and not accepts(old)
    assert check_all([model, old]).splitlines()[:2] == [
        '<stdin>: record 1, .graph.sparse_initializer[0].values.name: "w" is defined twice',
        "<stdin>: record 2, .graph.node[0]: the default domain has no opset in the model",
    ]


def test_an_older_revision_of_the_schema(tmp_path):
    source = (Path(onnx.__file__).parent / "onnx.proto").read_text()
    source = re.sub(r"repeated \w+ (functions|sparse_initializer) = \d+;", "", source)
    (tmp_path / "old.proto").write_text(source)
    data = onnx.parser.parse_model(HEAD + "{y = odd.Op(z)}").SerializeToString()
    printed = pbwalk("check", "-s", tmp_path / "old.proto", "--strict", stdin=data, status=1)
    assert printed.endswith("2 faults (onnx.ModelProto)\n")


# ---- Edits ----


def warnings_of(expression, text, *options):
    data = onnx.parser.parse_model(HEAD + text).SerializeToString()
    result = run("edit", expression, "-o", "-", *options, stdin=data)
    assert result.returncode == 0
    assert result.stdout != data
    lines = result.stderr.decode().splitlines()
    return [line.removeprefix("pbwalk: warning: <stdin>: ") for line in lines]


def test_an_edit_warns_only_of_what_it_caused():
    text = "{a = Relu(x) b = Relu(a) d = Relu(old) y = Relu(b)}"
    assert warnings_of("del(.graph.node[0])", text) == [
        '.graph.node[0].input[0]: after the edit, the input "a" is defined nowhere'
    ]
    assert warnings_of('.graph.node[0].input[0] = "old"', text) == [
        '.graph.node[0].input[0]: after the edit, the input "old" is defined nowhere'
    ]
    assert warnings_of('.graph.node |= [{input: ["x"], output: ["n"]}] + .', text) == []
    assert warnings_of("del(.graph.node[0])", text, "--no-rules") == []
    assert warnings_of("del(.graph.node[0])", text, "--no-hints") == []


def test_an_edit_inside_a_subgraph():
    text = branch("(float[1] t) {t = Relu(x)}")
    assert warnings_of(f'{THEN}.node[0].domain = "odd"', text) == [
        f'{THEN}.node[0]: after the edit, the domain "odd" has no opset in the model'
    ]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ('.graph.initializer[0].raw_data = "AAAAAA=="', 'has values in "float_data" too'),
        (".graph.initializer[0].dims = [3]", 'need 3 values, but "float_data" has 1'),
        ('.graph.initializer |= [{name: "v", dims: [1]}] + .', "the tensor has no type"),
    ],
)
def test_an_edit_warns_of_a_tensor_that_it_broke(expression, words):
    (warning,) = warnings_of(expression, "<float[1] w = {1}> {y = Add(x, w)}")
    assert warning.startswith(".graph.initializer[0]: after the edit, ")
    assert words in warning
    assert warnings_of(".graph.initializer[0].dims = [3]", "<float[2] w = {1}> {y = Relu(w)}") == []
