"""The built-in rules for TensorFlow's graphs. tests/checkpoints holds them to TensorFlow."""

import pytest

from tests.support.cli import SAMPLES, pbwalk, run

FUNCTION = """library { function {
  signature { name: "f" input_arg { name: "x" } }
  node_def { name: "%s" input: ["x", "^x"] }
  node_def { name: "b" input: "%s" }
  ret { key: "y" value: "%s" }
} }"""
INSIDE = ".library.function[0]"


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ('node { name: "b" input: ["a", "a:1", "^a"] } node { name: "a" }', []),
        (
            'node { name: "a" input: ["b:0", "^c", ""] }',
            [
                '.node[0].input[0]: the input "b:0" names no node',
                '.node[0].input[1]: the input "^c" names no node',
                '.node[0].input[2]: the input "" names no node',
            ],
        ),
        ('node { name: "a" } node { name: "a" }', ['.node[1].name: "a" is defined twice']),
        (FUNCTION % ("a", "a:output:0", "b:z:0"), []),
        (FUNCTION % ("x", "x", "x"), [f'{INSIDE}.node_def[0].name: "x" is defined twice']),
        (
            FUNCTION % ("a", "c:output:0", "d:z:0"),
            [
                f'{INSIDE}.node_def[1].input[0]: the input "c:output:0" names no node',
                f'{INSIDE}.ret["y"]: the result "d:z:0" names no node',
            ],
        ),
    ],
)
def test_findings(text, findings):
    lines = pbwalk("check", "-t", "tensorflow.GraphDef", stdin=text).splitlines()
    assert [line for line in lines if " is not set" not in line][:-1] == [
        f"<stdin>: {each}" for each in findings
    ]


def test_real_graphs_have_none():
    names = ["convnet.meta", "convnet_frozen.pb", "classifier_savedmodel/saved_model.pb"]
    assert pbwalk("check", "--strict", "-q", *names, cwd=SAMPLES) == ""


def test_a_graph_inside_a_saved_model(tmp_path):
    path = ".meta_graphs[0].graph_def.library.function[1].node_def[0].input[0]"
    output = tmp_path / "saved_model.pb"
    result = run("edit", f'{path} = "x y"', SAMPLES / "classifier_savedmodel", "-o", output)
    assert f'{path}: after the edit, the input "x y" names no node' in result.stderr.decode()
    assert f'{path}: the input "x y" names no node' in pbwalk("check", "--strict", output, status=1)
