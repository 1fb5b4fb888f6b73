"""The text format and `raw`, against protoc."""

import random
import struct

import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, protoc


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def delimited(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def group(number, content):
    return varint(number << 3 | 3) + content + varint(number << 3 | 4)


def nested(levels, content):
    for _ in range(levels):
        content = delimited(52, content)
    return content


UNKNOWN = {
    "fixed32": b"\x95\x03" + struct.pack("<I", 255),
    "fixed64": b"\x91\x03" + struct.pack("<Q", 255),
    "varint": b"\x90\x03" + varint(2**64 - 1),
    "zeros": delimited(52, bytes(4)),
    "empty": delimited(52, b""),
    "message": delimited(52, b"\x08\x01"),
    "deeper than the guess": nested(12, b"\x08\x01"),
    "undeclared enum number": b"\x40\x07",
    "wrong wire type": delimited(1, b"text"),
    "MessageSet item": delimited(21, group(1, b"\x10\x09" + delimited(3, b"\x08\x01"))),
}


@pytest.mark.parametrize("data", UNKNOWN.values(), ids=UNKNOWN)
def test_unknown_fields_print_as_in_protoc_and_read_back(convert, data):
    result = convert.run(data, "binary", "text")
    assert (result.stdout.decode(), result.stderr) == (convert.decoded_by_protoc(data), b"")
    assert convert(result.stdout, "text", "binary") == data


@pytest.mark.parametrize("field", [group(52, b"\x08\x01"), delimited(52, b"\x08\x81\x00")])
def test_unknown_fields_that_would_change_are_reported(convert, field):
    data = delimited(9, field) + UNKNOWN["varint"]
    result = convert.run(data, "binary", "text")
    assert result.stdout.decode() == convert.decoded_by_protoc(data)
    assert b"1 unknown field" in result.stderr
    assert b"in .child" in result.stderr


def test_omitted_unknown_fields_are_reported(convert):
    result = convert.run(b"\x08\x01" + UNKNOWN["empty"] * 2, "binary", "text", "--omit-unknown")
    assert result.stdout == b"small: 1\n"
    assert b"2 unknown fields were dropped" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "MyGroup { inner: 1 }",
        "set { [t.Item] { size: 3 } }",
        "set { [t.Item.item] { size: 3 } }",
        r"""name: "é'\"\\\n\x7f" blob: '\377\0' "more" """,
        " ".join(f'by_name {{ key: "{key}" }}' for key in ["é", "c", "b", "a", "ab", ""]),
        "by_number [{key: 2}, {key: -1 value: 'x'}, <key: 0>]",
        "last: 1 [t.late]: 2 [ t . early ]: 3 small: 4",
        "floats: [1.4e-45, 1e39, -0, 0.1f, nan, -inf] small: 1 floats: 3.4028235e38",
        "small: -0x80000000; big_number: - 017, unsigned: 18446744073709551615 # comment",
        "any { [type.googleapis.com/t.M] { name: 'inside' } }",
        "shade: 1 child: { child < > } numbers: []",
    ],
)
def test_text_reads_and_prints_as_in_protoc(convert, text):
    data = convert.encoded_by_protoc(text)
    printed = convert.decoded_by_protoc(data)
    assert convert(data, "binary", "text") == printed
    assert convert.decoded_by_protoc(convert(text, "text", "binary")) == printed


def test_random_floats_print_and_read_as_in_protoc(convert):
    rng = random.Random(1)
    subnormals = b"".join(struct.pack("<I", rng.getrandbits(bits)) for bits in range(1, 24))
    data = delimited(4, subnormals + rng.randbytes(4 * 20_000))
    data += b"".join(b"\x29" + rng.randbytes(8) for _ in range(20_000))
    text = convert.decoded_by_protoc(data)
    assert convert(data, "binary", "text") == text
    assert convert(text, "text", "binary") == convert.encoded_by_protoc(text)


def test_raw_guesses_as_protoc_does():
    rng = random.Random(2)
    likely = bytes([0, 1, 2, 4, 8, 10, 11, 12, 13, 16, 18, 0x80, 0x81, 0x88, 0x8A, 0xFF])
    payloads = [bytes(rng.choices(likely, k=rng.randrange(13))) for _ in range(60_000)]
    payloads += [rng.randbytes(rng.randrange(12)) for _ in range(20_000)]
    payloads += [b"\x0b" * levels + b"\x0c" * levels for levels in range(8, 13)]
    data = b"".join(delimited(1, payload) for payload in payloads)
    assert pbwalk("raw", stdin=data, binary=True) == protoc("--decode_raw", stdin=data)


@pytest.mark.parametrize("name", ["control_flow.onnx", "convnet.meta"])
def test_raw_of_real_files(name):
    path = SAMPLES / name
    assert pbwalk("raw", path, binary=True) == protoc("--decode_raw", stdin=path.read_bytes())


def test_raw_numbers_the_records_of_a_stream():
    text = pbwalk("raw", "--framing", "delimited", stdin=b"\x02\x08\x01\x00\x02\x10\x02")
    assert text == "# record 1\n1: 1\n# record 2\n# record 3\n2: 2\n"


def test_raw_places_a_fault():
    assert "byte 2" in failure("raw", stdin=b"\x08\x01\x0f\x00")


def test_raw_limits_nested_groups():
    assert "--max-depth" in failure("raw", stdin=b"\x0b" * 100_000 + b"\x0c" * 100_000)


def test_deeply_nested_unknown_fields_stay_bytes(convert):
    text = convert(nested(5_000, b""), "binary", "text")
    assert text.count("52 {\n") == 10


@pytest.mark.parametrize(
    ("text", "position", "complaint"),
    [
        ("small: 1\n  nmae: 'x'", "2:3", 't.M has no field "nmae"; did you mean "name"?'),
        ("[t.erly]: 1", "1:1", 'did you mean "[t.early]"?'),
        ("shade: LIHGT", "1:8", 'did you mean "LIGHT"?'),
        ("shade: 7", "1:8", 't.Shade has no value "7"'),
        ("small: 2147483648", "1:8", 'out of range for the int32 field "small"'),
        ("small: 1.5", "1:8", 'expected an integer for "small", found "1.5"'),
        ("small 1", "1:7", 'expected ":"'),
        ("small: 1 small: 2", "1:10", '"small" is given twice'),
        ("left: 1 right: ''", "1:9", 'the oneof "choice"'),
        ("child {\n  small: 1\n", "3:1", "never closed"),
        ("name: 'open\n", "1:12", "no closing quote"),
        ("name: \u201cx\u201d", "1:7", "U+201C"),
        ("any { [a/t.Itme] {} }", "1:7", 'did you mean "t.Item"?'),
        ("6: 'x'", "1:1", 'write its name, "name"'),
        ("52 { name: 1 }", "1:6", "expected a field number"),
        ("0: 1", "1:1", "neither a field's name nor its number"),
    ],
)
def test_mistakes_are_placed_and_explained(convert, text, position, complaint):
    message = convert.failure(text, "text", "binary")
    assert f":{position}: " in message
    assert complaint in message


def test_unknown_names_can_be_ignored(convert):
    text = """gone { a: [1, -inf] [x.y] < b: "c" 'd' > } small: 1 shade: GREY old: [{}, {}]"""
    assert convert(text, "text", "text", "--ignore-unknown") == "small: 1\n"


@pytest.mark.parametrize("opening", ["child {", "52 {", "gone {", "any { [a/t.M] {"])
def test_nesting_is_limited(convert, opening):
    assert "--max-depth" in convert.failure(opening * 100_000, "text", "binary", "--ignore-unknown")


def test_a_message_set_holds_numbers_too_large_for_a_tag(tmp_path):
    (tmp_path / "set.proto").write_text("""
        syntax = "proto2";
        message Set { option message_set_wire_format = true; extensions 4 to max; }
        message Far { optional int32 n = 1; extend Set { optional Far far = 2000000000; } }""")
    (tmp_path / "in.txtpb").write_text("[Far] {\n  n: 1\n}\n")
    item = bytes.fromhex("0b 1080a8d6b907 1a020801 0c")
    convert = ["convert", "-s", tmp_path / "set.proto", "-t", "Set"]
    pbwalk(*convert, tmp_path / "in.txtpb", "-o", tmp_path / "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == item
    pbwalk(*convert, tmp_path / "out.bin", "-o", tmp_path / "out.txtpb")
    assert (tmp_path / "out.txtpb").read_text() == (tmp_path / "in.txtpb").read_text()
