"""Canonical JSON, against Python's protobuf, NumPy and the ProtoJSON specification."""

import datetime
import json
import random
import struct
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

from tests.support.cli import SAMPLES, pbwalk, protoc


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--schema-names"], {"preserving_proto_field_name": True}),
        (["--enums-as-numbers"], {"use_integers_for_enums": True}),
        (["--defaults"], {"always_print_fields_with_no_presence": True}),
    ],
)
def test_options_mean_what_they_do_in_python(flags, options):
    path = SAMPLES / "control_flow.onnx"
    expected = json_format.MessageToDict(onnx.load(path), **options)
    compact = pbwalk("convert", path, "--to", "json", *flags)
    assert json.loads(compact) == expected
    assert compact.count("\n") == 1
    back = pbwalk("convert", "-t", "onnx.ModelProto", "--to", "binary", stdin=compact, binary=True)
    assert back == path.read_bytes()


@pytest.mark.parametrize("indent", [1, 2, 16])
def test_indentation_is_the_usual_one(indent):
    text = pbwalk("convert", SAMPLES / "control_flow.onnx", "--to", "json", "--indent", indent)
    assert text == json.dumps(json.loads(text), indent=indent, ensure_ascii=False) + "\n"


def digits(number):
    return number.lower().split("e")[0].replace("-", "").replace(".", "").strip("0")


def test_floats_are_the_shortest_that_read_back(convert):
    rng = np.random.default_rng(3)
    floats = rng.integers(0, 0x7F800000, 5_000, dtype="<u4").view("<f4")
    doubles = rng.integers(0, 0x7FF << 52, 5_000, dtype="<u8").view("<f8")
    data = b"\x22\xa0\x9c\x01" + floats.tobytes()
    data += b"".join(b"\x29" + value.tobytes() for value in doubles)
    text = convert(data, "binary", "json")
    spelt = json.loads(text, parse_float=str, parse_int=str)
    for ours, value in zip(spelt["floats"] + spelt["doubles"], [*floats, *doubles], strict=True):
        shortest = np.format_float_scientific(value, trim="-")
        assert digits(ours) == digits(shortest) or (ours.isdigit() and len(ours) <= len(shortest))
    assert convert(text, "json", "binary") == data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("floats: [0.33333334, -0, nan, -inf]", '{"floats":[0.33333334,-0.0,"NaN","-Infinity"]}'),
        ("doubles: 0.8", '{"doubles":[0.8]}'),
        ("quoted: 1", r'{"say \"hi\"":1}'),
        (r"name: '\033\177\302\233é'", r'{"name":"\u001b\u007f\u009bé"}'),
        (r"mask { paths: ['a_b', 'c\"'] }", r'{"mask":"aB,c\""}'),
        ("any {}", '{"any":{}}'),
        ("any { [a/t.M] { [t.early]: 1 } }", '{"any":{"@type":"a/t.M","[t.early]":1}}'),
        ("set { [t.Item] { size: 3 } }", '{"set":{"[t.Item.item]":{"size":3}}}'),
        ("MyGroup { inner: 1 }", '{"mygroup":{"inner":1}}'),
        ("by_name [{key: 'b'}, {key: 'ab'}, {key: 'a'}]", '{"byName":{"a":0,"ab":0,"b":0}}'),
        ("by_number [{key: 1}, {key: -1}]", '{"byNumber":{"-1":"","1":""}}'),
        ("span { nanos: -5000000 }", '{"span":"-0.005s"}'),
    ],
)
def test_spelling_both_ways(convert, text, expected):
    data = convert.encoded_by_protoc(text)
    assert convert(data, "binary", "json") == expected + "\n"
    assert convert(expected, "json", "text") == convert.decoded_by_protoc(data)


def test_defaults_keep_extensions(convert):
    assert json.loads(convert("[t.early]: 1", "text", "json", "--defaults"))["[t.early]"] == 1


def random_records(rng, new, depth=0):
    """Maps of many sizes in any order, and times, as one record after another."""
    parts = []
    keys = ["", "a", "ab", "é", 'q"', *map(str, range(rng.choice([1, 400])))]
    for _ in range(rng.choice([0, 1, 2, 3, 16, 17])):
        parts.append(new(by_name={rng.choice(keys): rng.randrange(-1, 3)}))
    if rng.random() < 0.5:
        parts.append(new(time={"seconds": rng.randrange(-(2**35), 2**37), "nanos": 0}))
        parts.append(new(span={"seconds": -rng.randrange(3), "nanos": -rng.choice([0, 1, 10**6])}))
    for _ in range(rng.randrange(3) if depth < 3 else 0):
        child = new.FromString(random_records(rng, new, depth + 1))
        parts.append(new(children={rng.choice(keys): child}))
    for _ in range(rng.randrange(3)):
        parts.append(new(times={rng.choice(keys): {"nanos": rng.choice([0, 1000, 999999999])}}))
    return b"".join(part.SerializeToString() for part in parts)


@pytest.mark.parametrize("indent", [0, 2])
def test_maps_are_sorted_and_times_spelt_as_in_python(convert, tmp_path, indent):
    folder = Path(__file__).parent
    protoc("-I", folder, folder / "formats.proto", "--include_imports", "-o", tmp_path / "set")
    files = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    new = message_factory.GetMessages(list(files))["t.M"]
    rng = random.Random(5)
    records = [random_records(rng, new) for _ in range(300)]
    data = b"".join(struct.pack(">I", len(record)) + record for record in records)

    def in_key_order(message):
        return {
            name: {
                key: in_key_order(value[key]) if name == "children" else value[key]
                for key in sorted(value)
            }
            if isinstance(value, dict)
            else value
            for name, value in message.items()
        }

    layout = {"indent": indent} if indent else {"separators": (",", ":")}
    expected = [in_key_order(json_format.MessageToDict(new.FromString(each))) for each in records]
    flags = ["--framing", "u32be", *(["--indent", indent] if indent else [])]
    assert convert(data, "binary", "json", *flags) == "".join(
        json.dumps(each, ensure_ascii=False, **layout) + "\n" for each in expected
    )


def test_timestamps_follow_the_calendar():
    rng = random.Random(4)
    epoch = datetime.datetime(1970, 1, 1)
    seconds = [rng.randrange(-62135596800, 253402300800) for _ in range(3_000)]
    seconds += [-62135596800, 253402300799, 951782400]
    spelt = "".join(f'"{(epoch + datetime.timedelta(seconds=n)).isoformat()}Z"\n' for n in seconds)
    command = ["convert", "-t", "google.protobuf.Timestamp", "--from=json", "--framing=lines"]
    text = pbwalk(*command, "--to", "text", stdin=spelt)
    assert [int(line[9:]) for line in text.splitlines() if line[0] != "#"] == seconds
    assert pbwalk(*command, "--to", "json", stdin=spelt) == spelt


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('{"bigNumber": 9007199254740993}', "big_number: 9007199254740993"),
        ('{"big_number": 9223372036854775807}', "big_number: 9223372036854775807"),
        ('{"unsigned": 18446744073709551615}', "unsigned: 18446744073709551615"),
        ('{"unsigned": 1.8446744073709551615e19}', "unsigned: 18446744073709551615"),
        ('{"small": "1e2", "last": 0e999999999999999999999}', "small: 100 last: 0"),
        ('{"numbers": [1, "-2", 300e-2, 123456789012 ]}', "numbers: [1, -2, 3, 123456789012]"),
        (
            '{"doubles": [1.5, 2.25e1, 0.' + "3" * 80 + "]}",
            "doubles: [1.5, 22.5, .33333333333333331]",
        ),
        ('{"blob": "-_8", "n\\u0061me": "\\ud83d\\ude00"}', r"name: '😀' blob: '\373\377'"),
        ('{"left": null, "right": "", "floats": []}', "right: ''"),
        ('{"any": {"small": 1, "@type": "a/t.M"}}', "any { [a/t.M] { small: 1 } }"),
        ('{"time": "1970-01-01T01:00:00.5+01:00"}', "time { nanos: 500000000 }"),
        ('{"child":' * 99 + "{}" + "}" * 99, "child {" * 99 + "}" * 99),
    ],
    ids=lambda value: value[:40],
)
def test_exact_reading(convert, source, text):
    assert convert(source, "json", "binary") == convert.encoded_by_protoc(text)


@pytest.mark.parametrize(
    ("source", "position", "complaint"),
    [
        ('{\n  "bigNumbre": 1}', "2:3", 'no field "bigNumbre"; did you mean "bigNumber"?'),
        ('{"time": "2020-13-45T25:61:61Z"}', "1:10", "not a timestamp"),
        ('{"time": "2021-02-29T00:00:00Z"}', "1:10", "not a timestamp"),
        ('{"span": "1.5"}', "1:10", "not a duration"),
        ('{"doubles": ["0x10"]}', "1:14", 'expected a number for "doubles"'),
        ('{"floats": [1.5, 1.e2]}', "1:18", 'expected a number for "floats"'),
        ('{"floats": [1.5, 3.5e38]}', "1:18", "out of range"),
        ('{"numbers": [1, 02]}', "1:17", "expected an integer"),
        ('{"numbers": [1,]}', "1:16", "expected an integer"),
        ('{"small": 1.5}', "1:11", "expected an integer"),
        ('{"unsigned": 1e20}', "1:14", "out of range"),
        ('{"shade": 7}', "1:11", 't.Shade has no value "7"'),
        (b'{"name": "caf\xe9"}', "1:14", "not UTF-8"),
        ('{"name": "\\ud83d"}', "1:11", "surrogate"),
        ('{"blob": "ab!d"}', "1:13", "not base64"),
        ('{"small": 1, "small": 2}', "1:14", "given twice"),
        ('{"floats": [], "floats": []}', "1:16", "given twice"),
        ('{"bigNumber": 1, "big_number": 1}', "1:18", "given twice"),
        ('{"byNumber": {"1": "", "1.0": ""}}', "1:24", "given twice"),
        ('{"any": {"small": 1}}', "1:9", '"@type"'),
        ('{"any": {"@type": "a/google.protobuf.Duration"}}', "1:9", '"value"'),
        ('{"any": {"@type": "a/t.Gone"}}', "1:10", 'no type "t.Gone"'),
        ('{"any": {"@type": "", "@value": "", "small": 1}}', "1:35", 'expected "}"'),
        ('{"small": 1,}', "1:13", "expected a key"),
        ('{"small": 1} x', "1:14", "expected the end of the input"),
        ("", "1:1", "expected an object, found the end of the input"),
    ],
)
def test_mistakes_are_placed_and_explained(convert, source, position, complaint):
    message = convert.failure(source, "json", "binary", "--framing", "single")
    assert f":{position}: " in message
    assert complaint in message


def test_unknown_names_can_be_ignored(convert):
    source = '{"gone": {"a": [1, null, "\\n"]}, "shade": "GREY", "small": 1}'
    assert convert(source, "json", "json", "--ignore-unknown") == '{"small":1}\n'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (r"child { name: '\377' }", "not UTF-8"),
        (r"child { by_name { key: '\377' } }", "not UTF-8"),
        ("child { time { nanos: -1 } }", "not a valid google.protobuf.Timestamp"),
        ("child { mask { paths: 'aB' } }", "no spelling in JSON"),
        ("child { dynamic { number_value: inf } }", "NaN or infinite"),
        ("child { dynamic {} }", "no kind"),
    ],
)
def test_what_json_cannot_hold_is_refused_with_its_path(convert, text, complaint):
    message = convert.failure(text, "text", "json")
    assert complaint in message
    assert ".child." in message


def test_dropped_unknown_fields_are_counted_and_placed(convert):
    text = "child { any { [a/t.M] { child { 52: 1 53: 2 } } } } time { 3: 1 }"
    result = convert.run(text, "text", "json")
    assert result.returncode == 0
    assert b"3 unknown fields were dropped" in result.stderr
    assert b"in .child.any.child" in result.stderr


@pytest.mark.parametrize(
    ("opening", "closing"),
    [('{"child":', "}"), ('{"any":{"@type":"a/t.M","child":', "}}"), ("[", "]")],
)
@pytest.mark.parametrize("key", ["child", "dynamic", "gone"])
def test_nesting_is_limited(convert, key, opening, closing):
    source = f'{{"{key}":{opening * 100_000}{{}}{closing * 100_000}}}'
    complaint = "expected an object" if (key, opening) == ("child", "[") else "--max-depth"
    assert complaint in convert.failure(source, "json", "binary", "--ignore-unknown")


def test_any_within_any_is_limited(convert):
    def field(tag, payload):
        size = len(payload)
        return struct.pack("4B", tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14) + payload

    data = b""
    for _ in range(5_000):
        data = field(0x0A, b"a/google.protobuf.Any") + field(0x12, data)
    assert "--max-depth" in convert.failure(field(0x7A, data), "binary", "json")


def test_an_any_of_an_unknown_type_keeps_its_bytes(convert):
    data = convert.encoded_by_protoc(r"any { type_url: 'a/t.Gone' value: '\010\001' }")
    result = convert.run(data, "binary", "json")
    assert result.stdout == b'{"any":{"@type":"a/t.Gone","@value":"CAE="}}\n'
    assert b"--schema" in result.stderr
    assert convert(result.stdout, "json", "binary") == data
