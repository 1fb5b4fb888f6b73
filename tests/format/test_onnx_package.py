"""Every model and every other message of the onnx package, as the fields of one wrapper."""

import functools
import json
from collections import Counter
from pathlib import Path

import onnx
import pytest

from tests.support.cli import pbwalk, protoc
from tests.support.typed import typed

PACKAGE = Path(onnx.__file__).parent
SCHEMA = """
syntax = "proto2";
option optimize_for = LITE_RUNTIME;
import "onnx/onnx-ml.proto";
import "onnx/onnx-data.proto";
message All {
  repeated onnx.ModelProto model = 1;
  repeated onnx.TensorProto tensor = 2;
  repeated onnx.SequenceProto sequence = 3;
  repeated onnx.OptionalProto optional = 4;
  repeated onnx.MapProto map = 5;
}
"""
NUMBERS = {"tensor_type": 2, "sequence_type": 3, "optional_type": 4, "map_type": 5}


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field_number(path):
    """A test's input_N.pb and output_N.pb have the types that its model declares."""
    if path.suffix == ".onnx":
        return 1
    model = path.parent.parent / "model.onnx"
    if not model.exists():
        return 2
    graph = onnx.load_from_string(model.read_bytes()).graph
    role, index = path.stem.split("_")
    return NUMBERS[getattr(graph, role)[int(index)].type.WhichOneof("value")]


@functools.cache
def package_files():
    paths = (PACKAGE / "backend/test/data").rglob("*")
    return sorted((field_number(path), path) for path in paths if path.suffix in (".onnx", ".pb"))


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """The arguments that name the wrapper's schema, its file, and protoc's text for it."""
    files = package_files()
    assert Counter(path.suffix for _, path in files) == {".onnx": 1914, ".pb": 6356}
    contents = [(number, path.read_bytes()) for number, path in files]
    data = b"".join(bytes([n << 3 | 2]) + varint(len(each)) + each for n, each in contents)
    folder = tmp_path_factory.mktemp("onnx")
    (folder / "all.proto").write_text(SCHEMA)
    (folder / "all.bin").write_bytes(data)
    include = ["-I", folder, "-I", PACKAGE.parent]
    text = protoc(*include, folder / "all.proto", "--decode=All", stdin=data)
    return ["convert", *include, "-s", folder / "all.proto", "-t", "All"], folder / "all.bin", text


def assert_same(ours, theirs):
    """Keeps pytest from comparing a hundred megabytes in detail."""
    if ours != theirs:
        for our_line, their_line in zip(ours.splitlines(), theirs.splitlines(), strict=True):
            assert our_line[:2000] == their_line[:2000]
        pytest.fail("they differ far into a line")


def test_text_equals_protoc(everything):
    command, path, text = everything
    assert_same(pbwalk(*command, path, "--to", "text", binary=True), text)


@pytest.mark.parametrize("form", ["text", "json"])
def test_content_survives(everything, form, tmp_path):
    command, path, text = everything
    pbwalk(*command, path, "--to", form, "-o", tmp_path / "there")
    pbwalk(*command, tmp_path / "there", "--from", form, "--to", "binary", "-o", tmp_path / "back")
    assert_same(pbwalk(*command, tmp_path / "back", "--to", "text", binary=True), text)


CLASSES = [onnx.ModelProto, onnx.TensorProto, onnx.SequenceProto, onnx.OptionalProto, onnx.MapProto]


def answers(*arguments):
    return [json.loads(line) for line in pbwalk("query", *arguments, binary=True).splitlines()]


def test_queries_read_what_python_reads(everything):
    command, path, _ = everything
    actual = answers(*command[1:], "--no-hints", ".[][]", path)
    for (number, file), answer in zip(package_files(), actual, strict=True):
        expected = typed(CLASSES[number - 1].FromString(file.read_bytes()))
        assert bool(expected == answer), file


def test_every_model_answers_by_name_with_no_options():
    paths = [path for number, path in package_files() if number == 1]
    query = """[.opset_import[-1].version, (.graph.node | length), [.graph.node[].op_type],
        [.graph.input[] | select(.type.tensor_type) | {name, type: .type.tensor_type.elem_type}]]"""
    for path, answer in zip(paths, answers(query, *paths), strict=True):
        model = onnx.load_from_string(path.read_bytes())
        inputs = [
            {
                "name": each.name,
                "type": onnx.TensorProto.DataType.Name(each.type.tensor_type.elem_type),
            }
            for each in model.graph.input
            if each.type.HasField("tensor_type")
        ]
        op_types = [node.op_type for node in model.graph.node]
        assert answer == [model.opset_import[-1].version, len(op_types), op_types, inputs], path
