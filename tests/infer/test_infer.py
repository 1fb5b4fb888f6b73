"""Inferred schemas, as protoc reads them, and commands without a schema."""

import json
import os
import random
import struct
import subprocess

import onnx
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.unknown_fields import UnknownFieldSet

from tests.records.records import delimited, field, varint
from tests.support.cli import SAMPLES, failure, pbwalk, protoc, run

MODEL = SAMPLES / "control_flow.onnx"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def integer(number, value):
    return varint(number << 3) + varint(value % 2**64)


def fixed(number, layout, value):
    return varint(number << 3 | (5 if layout in "fI" else 1)) + struct.pack("<" + layout, value)


def root_of(*arguments, **options):
    pbwalk("infer", *arguments, "-o", "guess.proto", **options)
    files = descriptor_pb2.FileDescriptorSet.FromString(protoc("guess.proto", "-o/dev/stdout"))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(files.file[0])
    return pool.FindMessageTypeByName("Root")


def inferred(*messages):
    return root_of("--framing=delimited", stdin=b"".join(map(delimited, messages)))


def query(expression, *arguments, **options):
    printed = pbwalk("query", "--no-schema", expression, *arguments, **options)
    return list(map(json.loads, printed.splitlines()))


def count_unknown(message):
    count = len(UnknownFieldSet(message))
    for member, value in message.ListFields():
        if member.message_type:
            count += sum(map(count_unknown, value if member.is_repeated else [value]))
    return count


def test_kinds_are_told_apart():
    chance = random.Random(1)

    def reals(layout):
        return struct.pack("<5" + layout, *(chance.uniform(-9, 9) for _ in range(5)))

    def message(i):
        return b"".join([
            integer(1, -i),
            field(2, f"größe {i}".encode()),
            field(3, chance.randbytes(16)),
            field(4, integer(1, i) + field(2, b"oak")),
            field(5, b"".join(varint(chance.randrange(900)) for _ in range(9))),
            field(6, reals("f")),
            field(7, reals("d")),
            fixed(8, "f", i / 3),
            fixed(9, "d", i * 1.7),
            fixed(10, "I", i),
            fixed(11, "Q", 1714557600000 + i),
            field(12, b""),
            field(13, b"a") * (1 + (i == 7)),
        ])  # fmt: skip

    fields = inferred(*map(message, range(1, 30))).fields
    kinds = (
        "INT64 STRING BYTES MESSAGE INT64 FLOAT DOUBLE FLOAT DOUBLE FIXED32 FIXED64 BYTES STRING"
    )
    assert [it.type for it in fields] == [getattr(Field, "TYPE_" + it) for it in kinds.split()]
    assert [it.name for it in fields if it.is_repeated] == ["f5", "f6", "f7", "f13"]


def test_text_that_parses_as_a_message_is_text():
    data = field(3, b"PLAYERTEAMS") + fixed(4, "f", 1.5)
    assert b"3 {" in protoc("--decode_raw", stdin=data)
    assert query(".", stdin=data) == [{"f3": "PLAYERTEAMS", "f4": 1.5}]


def test_one_occurrence_rules_a_reading_out():
    messages = [field(1, integer(1, i) + field(2, b"oak")) for i in range(50)]
    assert inferred(*messages).fields[0].type == Field.TYPE_MESSAGE
    assert inferred(*messages, field(1, b"\xff\xfe")).fields[0].type == Field.TYPE_BYTES


def test_a_recursive_structure_has_one_type():
    def tree(depth):
        return (
            field(1, b"node")
            + integer(2, depth)
            + (field(3, tree(depth - 1)) * 2 if depth else b"")
        )

    root = inferred(tree(6))
    assert root.fields_by_name["f3"].message_type is root


def test_comments_have_counts_and_samples():
    text = pbwalk("infer", stdin=integer(1, 3) + integer(1, 9) + field(2, b"a\n*/"))
    assert "f1 = 1;  // 2 times, 3 to 9" in text and r'such as "a\n*/"' in text


@pytest.mark.parametrize(
    "name", ["control_flow.onnx", "low_precision.onnx", "convnet.meta", "convnet_frozen.pb"]
)
def test_nothing_is_lost(name):
    data = (SAMPLES / name).read_bytes()
    assert (
        count_unknown(message_factory.GetMessageClass(root_of(SAMPLES / name)).FromString(data))
        == 0
    )


def test_groups_are_declared():
    data = b"\x0b" + integer(1, 5) + b"\x0c"
    assert message_factory.GetMessageClass(inferred(data)).FromString(data).f1.f1 == 5


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (integer(19000, 1), "field 19000 has a number that no .proto file can declare"),
        (integer(2, 1) * 2 + fixed(2, "f", 1), "field 2 comes with two wire types"),
    ],
)
def test_what_cannot_be_declared_is_reported_and_kept(data, said):
    assert said in run("infer", stdin=data).stderr.decode()
    root_of(stdin=data)
    result = run("edit", "--no-schema", ".f1 = 2", "-o-", stdin=integer(1, 1) + data)
    assert result.stdout == integer(1, 2) + data and said in result.stderr.decode()


def test_an_edit_keeps_every_other_byte():
    theirs = onnx.load(MODEL)
    assert query(".f7.f1[].f4", MODEL) == [node.op_type for node in theirs.graph.node]
    theirs.graph.node[1].op_type = "Other"
    written = pbwalk("edit", "--no-schema", '.f7[0].f1[1].f4 = "Other"', MODEL, "-o-", binary=True)
    assert written == theirs.SerializeToString()


def test_a_field_that_occurs_once_is_a_list_of_one():
    line = field(2, field(4, b"oak") + integer(5, 1))
    for count in (1, 2):
        data = line * count
        assert query(".f2[].f4", stdin=data) == ["oak"] * count
        assert query(".f2[0].f4[0], .f2[-1].f5, .f2[2]", stdin=data) == ["oak", 1, None]
        assert query("def all: .f2[]; [all.f4[]] | length", stdin=data) == [count]
        edited = pbwalk("edit", "--no-schema", ".f2[].f5 += 1", "-o-", stdin=data, binary=True)
        assert edited == field(2, field(4, b"oak") + integer(5, 2)) * count
    assert query("[.f2 | .[]], ({a: {b: 1}} | .a[])", stdin=line) == [["oak", 1], 1]
    assert query(".f2[].f4", "--framing=delimited", stdin=delimited(line) + b"\0") == ["oak"]
    assert 'no field "f9"' in failure("query", "--no-schema", ".f2[].f9", stdin=line)


def test_several_files_get_one_schema(folder):
    (folder / "old").write_bytes(field(1, b"oak"))
    new = field(1, b"oak") + field(1, b"elm") + integer(2, 5)
    assert query(".f2", "old", "-", stdin=new) == [None, 5]
    changes = pbwalk("diff", "--no-schema", "old", "/dev/stdin", stdin=new, status=1)
    assert changes.splitlines() == ['.f1[1]: added "elm"', ".f2: added 5"]
    result = run("query", "--no-schema", ".f1", "missing", "old")
    assert (result.returncode, result.stdout) == (2, b'"oak"\n')


@pytest.mark.parametrize("command", ["show", "size", "convert --to json", "summary"])
def test_other_commands_read_a_pipe(command):
    data = (SAMPLES / "trees.tfrecord.gz").read_bytes()
    assert "f1" in pbwalk(*command.split(), "--no-schema", stdin=data)


def test_damage_has_its_position():
    good = delimited(integer(1, 5))
    data = good + delimited(integer(1, 6) + b"\x0f") + good
    assert "record 2, byte 6" in failure("infer", "--framing=delimited", stdin=data)
    assert "2 times" in pbwalk("infer", "--framing=delimited", "--skip-corrupt", stdin=data)
    assert query(".f1", "--framing=delimited", "--skip-corrupt", stdin=data) == [5, 5]
    assert "cut short" in failure("query", "--no-schema", ".f2", stdin=field(2, b"oak")[:-1])
    assert "f1" in pbwalk("show", "--no-schema", "--salvage", stdin=b"\x08\1\x12\5a", status=1)


def test_refusals(folder):
    assert "not from JSON" in failure("infer", stdin='{"a": 1}')
    assert "no other schema" in failure("show", "--no-schema", "-t", "ModelProto", MODEL)
    assert "no schema fits both" in failure("infer", MODEL, SAMPLES / "convnet_frozen.pbtxt")
    deep = integer(1, 1)
    for _ in range(300):
        deep = field(1, deep)
    assert "--max-depth" in failure("infer", stdin=deep)
    assert "--max-depth" in failure("infer", stdin="a {" * 300 + "}" * 300)


def test_memory_does_not_grow_with_the_records():
    def peak(count):
        process = subprocess.Popen(
            [
                os.environ["PBWALK"],
                "infer",
                "--framing=delimited",
                "--max-memory=1M",
                "-o/dev/null",
            ],
            stdin=subprocess.PIPE,
        )
        for i in range(count):
            process.stdin.write(delimited(integer(1, i) + field(2, field(1, b"%d" % i))) * 1000)
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak(2000) < peak(100) + 4096


# ---- Text ----

TEXT = """
# A comment.
name: "net"
layer { kind: CONV rate: 0.5 top: "a" top: "b" frozen: true [ext.note] { id: -1 } }
layer { kind: POOL rate: 1 shape: [1, 2] }
"""


def test_text_gives_its_names():
    assert query("[.layer[] | .kind, .rate], .layer[0].top, .name[0]", stdin=TEXT) == [
        ["CONV", 0.5, "POOL", 1],
        ["a", "b"],
        "net",
    ]
    assert query('.layer[0]["[ext.note]"].id, .layer[0].frozen', stdin=TEXT) == [-1, True]
    edited = pbwalk("edit", "--no-schema", ".layer[1].rate = 0.25", "-o-", stdin=TEXT)
    assert query(".layer[1].rate, .layer[1].shape", stdin=edited) == [0.25, [1, 2]]
    assert root_of(stdin=TEXT).fields_by_name["layer"].is_repeated


@pytest.mark.parametrize("command", [["infer"], ["query", "--no-schema", "."]])
def test_values_that_protoc_allows_in_no_enum_are_named(command):
    said = failure(*command, "--from=text", stdin="kind: RELU kind: Relu")
    assert '"kind" has the values RELU and Relu, which are too alike for one enum' in said


def test_an_edit_of_text_keeps_the_order_of_its_fields():
    text = (SAMPLES / "convnet_frozen.pbtxt").read_text()
    edited = pbwalk("edit", "--no-schema", '.node[0].name = "photo"', "-o-", stdin=text)
    assert edited == text.replace('"image"', '"photo"', 1)


def test_a_list_of_numbers_does_not_misread_a_payload():
    data = fixed(4, "I", 1) * 3 + field(4, b"\xff")
    assert query(".f4", stdin=data) == ["/w=="]


def test_a_real_text_file_reads_as_with_its_schema():
    path = SAMPLES / "convnet_frozen.pbtxt"
    expression = ".node[] | [.name, .op, .input[]]"
    assert pbwalk("query", "--no-schema", expression, path) == pbwalk("query", expression, path)


@pytest.mark.parametrize(
    "command", ["convert --to binary", "convert --to hex", "query . --to binary"]
)
def test_text_does_not_become_binary(command):
    assert "numbers" in failure(*command.split(), "--no-schema", stdin=TEXT)


def test_conversion_to_binary_keeps_what_only_looks_like_a_message():
    data = field(2, integer(2, 2) + integer(1, 1)) + integer(1, 7)
    assert pbwalk("convert", "--no-schema", "--to=hex", stdin=data) == data.hex() + "\n"


def test_infinities_in_text_are_in_the_range():
    source = pbwalk("infer", stdin="low: -inf high: 1.5 high: Infinity")
    assert "1 time, -inf\n" in source and "2 times, 1.5 to inf\n" in source
