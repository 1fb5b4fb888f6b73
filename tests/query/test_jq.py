"""jq 1.8 is the oracle: a table of cases, and random expressions on JSON and on real messages."""

import json
import os
from pathlib import Path
from random import Random

import onnx
import pytest
from google.protobuf import descriptor_pb2, message_factory, struct_pb2

from tests.query.generator import random_expression, random_json, random_typed_query, spell
from tests.query.oracle import JQ_PRELUDE, alike, ours, theirs
from tests.support.cli import SAMPLES, pbwalk, protoc, run

EFFORT = int(os.environ.get("PBWALK_EFFORT", "1"))
DOCUMENT = {
    "name": "net",
    "numbers": [3, 1, 4, 1, 5],
    "nested": {"b": [1, {"c": None}], "a": False},
    "items": [
        {"id": 1, "kind": "b", "tags": ["x", "y"]},
        {"id": 2, "kind": "a", "tags": []},
        {"id": 3, "kind": "b", "tags": ["w"]},
    ],
}


def test_table():
    lines = (Path(__file__).parent / "cases.jq").read_text().splitlines()[1:]
    arguments = ["-n", "--argjson", "doc", json.dumps(DOCUMENT)]
    outcomes = [(line, ours(line, *arguments), theirs(line, *arguments)) for line in lines]
    wrong = [f"{line}\nours:   {a}\ntheirs: {b}" for line, a, b in outcomes if not alike(a, b)]
    assert not wrong, "\n".join(wrong)


def test_every_builtin_of_jq_is_there_but_those_of_modules():
    for builtin in theirs("builtins[]", "-n")[0]:
        name, arity = builtin.split("/")
        call = f"{name}({';'.join('.' * int(arity))})".removesuffix("()")
        report = run("query", f"def unused: {call}; 1", SAMPLES / "trees.tfrecord").stderr.decode()
        assert not report or f'"{name}" is not supported: there are no modules' in report, report


def compare_all(expressions, our_arguments, their_arguments, stdin=b""):
    """Runs them in one process each, and returns how many gave a result without failing."""

    def program(side):
        return ", ".join(f'[try ({spell(each, side)}) catch "failed"]' for each in expressions)

    got, has_failed = ours(program(0), *our_arguments)
    expected, _ = theirs(JQ_PRELUDE + program(1), *their_arguments, stdin=stdin)
    assert not has_failed
    for expression, a, b in zip(expressions, got, expected, strict=True):
        assert alike(a, b), f"{spell(expression, 0)}\nours:   {a}\ntheirs: {b}"
    return sum(bool(results) and "failed" not in results for results in expected)


def test_random_expressions_on_json():
    for seed in range(20 * EFFORT):
        random = Random(seed)
        expressions = [
            f"{json.dumps(random_json(random))} | {random_expression(random, 1 + i % 4)}"
            for i in range(100)
        ]
        assert compare_all(expressions, ["-n"], ["-n"]) > 20


@pytest.fixture(scope="module")
def model():
    path = SAMPLES / "control_flow.onnx"
    return onnx.load(path), path, ["--no-hints"]


@pytest.fixture(scope="module")
def descriptor_set(tmp_path_factory):
    """Of descriptor.proto itself: a real message with many kinds of fields."""
    message = descriptor_pb2.FileDescriptorSet()
    descriptor_pb2.DESCRIPTOR.CopyToProto(message.file.add())
    del message.file[0].message_type[9:]
    path = tmp_path_factory.mktemp("set") / "descriptor.binpb"
    path.write_bytes(message.SerializeToString())
    return message, path, ["-t", "google.protobuf.FileDescriptorSet"]


@pytest.fixture(scope="module")
def structure(tmp_path_factory):
    """A proto3 message with maps and oneofs."""
    message = struct_pb2.Struct()
    message.update(DOCUMENT)
    path = tmp_path_factory.mktemp("struct") / "struct.binpb"
    path.write_bytes(message.SerializeToString())
    return message, path, ["-t", "google.protobuf.Struct"]


@pytest.fixture(scope="module")
def meta_graph():
    source = "tensorflow/core/protobuf/meta_graph.proto"
    files = protoc("-I../pbwalk_tensorflow", "--include_imports", "-o/dev/stdout", source)
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(files).file)
    path = SAMPLES / "convnet.meta"
    return classes["tensorflow.MetaGraphDef"].FromString(path.read_bytes()), path, ["--no-hints"]


@pytest.mark.parametrize("name", ["model", "descriptor_set", "structure", "meta_graph"])
def test_random_queries_on_messages(name, request):
    message, path, options = request.getfixturevalue(name)
    typed = pbwalk("query", ".", path, *options, binary=True)
    for seed in range(4 * EFFORT):
        random = Random(seed)
        queries = [random_typed_query(random, message.DESCRIPTOR, message) for _ in range(60)]
        assert compare_all(queries, [*options, path], [], stdin=typed) > 20
