"""Where the schema's types make a query differ from jq, and the command's options."""

import json
import shutil

import numpy
import onnx
import pytest
from onnx import numpy_helper

from tests.support.cli import SAMPLES, failure, pbwalk, protoc, run

MODEL = SAMPLES / "control_flow.onnx"
TREES = SAMPLES / "trees.tfrecord"
SCHEMA = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    enum Colour { option allow_alias = true; RED = 0; GREEN = 1; LIME = 1; BLUE = 2; }
    message M {
      int64 big = 1; uint64 huge = 2; repeated float reals = 3; repeated Colour colours = 4;
      bytes data = 5; map<int32, string> names = 6; google.protobuf.Any any = 7;
      optional int32 maybe = 8; int32 plain_number = 9; M child = 10; repeated M none = 11;
      oneof kind { string word = 12; bool flag = 13; }
    }
"""
TEXT = r"""
    big: -9007199254740993 huge: 18446744073709551615 reals: [0.1, nan, -inf]
    colours: [GREEN, 7, BLUE] data: "\010\005h" names { key: 10 value: "ten" }
    names { key: 9 value: "nine" } any { [type.googleapis.com/M] { big: 1 } } flag: false
"""


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    (folder / "m.proto").write_text(SCHEMA)
    data = protoc("--encode=M", "m.proto", stdin=TEXT.encode(), cwd=folder)
    (folder / "m.binpb").write_bytes(data + b"\xa0\x06\x07\xaa\x06\x01a")
    return ["-s", folder / "m.proto", "-t", "M", folder / "m.binpb"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (".plain_number, .plainNumber, .maybe, .child, .none, .any.names", "0 0 null null [] {}"),
        ('has("flag"), has("plain_number"), has("none"), has("other")', "true false false false"),
        ("[.child.none[]], .child.child.big, [.nope?]", "[] null []"),
        (".big, .big - 2, .huge, .huge - 1", "-9007199254740993 -9007199254740995 "
         "18446744073709551615 18446744073709551614"),
        (".big == -9007199254740992, .huge / 5, .huge % 10", "false 3689348814741910323 5"),
        (".reals, .reals[0] == 0.1, .reals[0] * 10", '[0.1,"NaN","-Infinity"] true 1'),
        (".reals | map(type), map(isnan)", '["number","number","number"] [false,true,false]'),
        (".colours | ., map(type), map(tonumber), sort",
         '["GREEN",7,"BLUE"] ["string","number","string"] [1,7,2] [7,"BLUE","GREEN"]'),
        ('.colours[0] | . == "GREEN", . == "LIME", . == 1, . < 2, . + 1, . + "!"',
         'true true true true 2 "GREEN!"'),
        (".child = {big: 1} | map_values({x: 1}) | .child.x", "1"),
        ('[.. | select(. == "nine")]', '["nine"]'),
        (".data | .[:1] + .[1:] | ., length", '"CAVo" 3'),
        (".data | ., length, .[2:], (.[2:] | text), @base64", '"CAVo" 3 "aA==" "h" "CAVo"'),
        ('.data[:2] | decode("M") | ., type_name, byte_size', '{"big":5} "M" 2'),
        (".names", '{"9":"nine","10":"ten"}'),
        ('.names | .[9], .["10"], .[3], has(9)', '"nine" "ten" null true'),
        (".any | .big, type_name, keys", '1 "M" ["@type","big"]'),
        ('.any["@type"]', '"type.googleapis.com/M"'),
        ('[find("M").big], [path(find("M"))]', '[-9007199254740993,1] [[],["any"]]'),
        ('which("kind"), (.any | which("kind"))', '"flag" null'),
        ("unknown_fields[]", '{"number":100,"wire_type":"varint","value":7} '
         '{"number":101,"wire_type":"length","value":"YQ=="}'),
    ],
)  # fmt: skip
def test_typed_values(sample, expression, expected):
    assert pbwalk("query", expression, *sample).split() == expected.split()


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def test_answers_equal_pythons(tmp_path):
    model = onnx.load(MODEL)
    nodes = [node for graph in [model.graph, *model.functions] for node in nodes_of(graph)]
    found = pbwalk("query", '[find("NodeProto") | [.op_type, .input, byte_size]]', MODEL)
    assert json.loads(found) == [[node.op_type, node.input, node.ByteSize()] for node in nodes]
    for name in ["mlp_external.onnx.data", "mlp_external.onnx"]:
        path = shutil.copyfile(SAMPLES / name, tmp_path / name)
    values = pbwalk("query", ".graph.initializer[] | elements", path).splitlines()
    for line, tensor in zip(values, onnx.load(path).graph.initializer, strict=True):
        assert json.loads(line) == pytest.approx(numpy_helper.to_array(tensor).ravel(), rel=1e-7)


def test_the_start_of_a_tensor_costs_no_more_than_itself(tmp_path):
    path = tmp_path / "tensor.pb"
    path.write_bytes(numpy_helper.from_array(numpy.arange(50000)).SerializeToString())
    options = ["-t", "onnx.TensorProto", path]
    start = "elements[:2], elements[1:3], elements[7], (elements | .[:1])"
    assert pbwalk("query", start, *options, "--max-memory=1M") == "[0,1]\n[1,2]\n7\n[0]\n"
    whole = "elements[-1], elements[-49999:2], (elements | .[0] + length), (elements | .[0], last)"
    assert pbwalk("query", whole, *options).split() == ["49999", "[1]", "50000", "0", "49999"]


@pytest.mark.parametrize(
    ("expression", "column", "message"),
    [
        (".graph.nod", 7, 'did you mean "node"?'),
        (".graph.node | map(select(.optype))", 26, 'did you mean "op_type"?'),
        ("[.graph.node[]] | sort_by(.name)[0] as {$inptu} | 1", 41, 'did you mean "input"?'),
        (".graph.node.name", 12, "put [] before it"),
        ('find("NodProto")', 1, 'did you mean "onnx.NodeProto"?'),
        ('find("TensorProto").data_type == "FLOT"', 34, 'did you mean "FLOAT"?'),
        ('find("TypeProto") | which("valeu")', 21, 'did you mean "value"?'),
        ("lenght", 1, 'did you mean "length"?'),
        ("1 as $abc | $abd", 13, 'did you mean "abc"?'),
        ("map", 1, "it takes 1"),
        ('import "a" as a; 1', 1, 'jq\'s "import" is not supported'),
        ("if 1 then 2", 12, 'expected "end"'),
        ("1 < 2 < 3", 7, "without parentheses"),
        ('"a\\(1', 6, 'expected ")"'),
        ('. + "a', 5, "no closing quote"),
        ('"\\d"', 2, "unknown escape"),
    ],
)
def test_faults_are_found_before_any_data_is_read(expression, column, message):
    options = ["-t", "onnx.ModelProto", "--from", "binary", "--framing", "delimited"]
    report = failure("query", expression, *options, stdin=b"\x02\x3a\x7f")
    assert f"<query>:1:{column}: " in report
    assert message in report


def test_a_failure_while_running_has_its_place_and_keeps_earlier_results():
    result = run("query", ".features.feature.id.int64_list.value[0] | 6 / (2 - .)", TREES)
    assert (result.returncode, result.stdout) == (2, b"3\n6\n")
    assert b":1:46" in result.stderr
    assert b"record 3" in result.stderr
    assert "FLOAT" in failure("query", '.. | .data_type? | . == "FLOT"', MODEL)


def test_corrupt_data_cannot_be_caught():
    options = ["-t", "onnx.ModelProto", "--from", "binary", "--framing", "single"]
    assert "byte" in failure("query", "try .graph.name", *options, stdin=b"\x3a\x02\x12\x7f")


def test_inputs():
    ids = ".features.feature.id.int64_list.value[0]"
    assert pbwalk("query", "-n", f"[inputs | {ids}] | add", TREES, TREES) == "380\n"
    assert pbwalk("query", f"[., input | {ids}]", TREES, "--limit", 4) == "[0,1]\n[2,3]\n"
    names = pbwalk("query", "-rn", "[inputs | input_filename] | unique[]", MODEL, TREES)
    assert names.split() == [str(MODEL), str(TREES)]


def test_options(tmp_path):
    value = {"b": [1, {}], "a": "x"}
    command = ["query", "-n", "--argjson", "v", json.dumps(value), "--arg", "s", "t"]
    assert (
        pbwalk(*command, "--indent=3", "-S", "$v")
        == json.dumps(value, indent=3, sort_keys=True) + "\n"
    )
    assert pbwalk(*command, "--join-output", "$s, $v.a, 1") == "tx1"
    assert pbwalk(*command, "-e", "$v.c", status=1) == "null\n"
    (tmp_path / "q.jq").write_bytes(b"\xef\xbb\xbf# Saved on Windows.\r\n$s\r\n| length\r\n")
    assert pbwalk(*command, "-f", tmp_path / "q.jq") == "1\n"
    assert "$v:1:2" in failure("query", "-n", "--argjson", "v", "[", "$v")


def test_binary_and_text_results():
    graph = onnx.load(MODEL).graph
    binary = ["--to", "binary", MODEL]
    assert pbwalk("query", ".graph", *binary, binary=True) == graph.SerializeToString()
    raw = pbwalk("query", ".graph.initializer[2].raw_data", *binary, binary=True)
    assert raw == graph.initializer[2].raw_data
    assert "--to-framing" in failure("query", ".graph.node[]", *binary)
    assert pbwalk("query", ".", "--to", "binary", TREES, binary=True) == TREES.read_bytes()
    assert pbwalk("query", ".graph.input[]", "--to", "text", MODEL) == "\n".join(
        map(str, graph.input)
    )


def test_finding_equal_tensors_copies_few_of_them(tmp_path):
    tensors = [onnx.TensorProto(raw_data=bytes([i % 250]) * 240_000) for i in range(260)]
    onnx.save(onnx.ModelProto(graph={"initializer": tensors}), tmp_path / "m.onnx")
    query = ".graph.initializer | unique_by(.raw_data) | length"
    assert pbwalk("query", "--max-memory=64M", query, tmp_path / "m.onnx") == "250\n"


@pytest.mark.parametrize("use, answer", [("add", 499_999), ("length", 500_000), ("max", 1)])
def test_one_caught_error_leaves_a_long_array_within_the_limit(tmp_path, use, answer):
    dims = [1] * 100 + [0] + [1] * 499_899
    onnx.save(onnx.ModelProto(graph={"initializer": [{"dims": dims}]}), tmp_path / "m.onnx")
    query = f"[.graph.initializer[0].dims[] | try (1 / .) catch 0] | {use}"
    assert pbwalk("query", "--max-memory=64M", query, tmp_path / "m.onnx") == f"{answer}\n"
