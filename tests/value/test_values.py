"""Well-known types, defaults and bytes in queries. Python protobuf and Python are the oracles."""

import base64
import gzip
import json
import math
import zlib
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

from tests.support.cli import failure, pbwalk, protoc, run

HERE = Path(__file__).parent
CALL = ["-s", HERE / "values.proto", "-t", "Call"]
SAMPLE = {
    "id": 7,
    "start": "2024-05-01T10:00:00.250Z",
    "end": "2024-05-01T10:01:30Z",
    "timeout": "-1.500s",
    "size": "9007199254740993",
    "user": "ann",
    "cached": False,
    "mask": "a.userName,b",
    "labels": {"env": "prod", "ports": [80, {"tls": True}], "none": None},
    "extra": 2.5,
    "detail": {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "3s"},
    "retries": ["2025-01-01T00:00:00.100Z", "2024-01-01T00:00:00.900Z", "2026-01-01T00:00:00Z"],
}


@pytest.fixture(scope="module")
def call_type():
    files = protoc(f"-I{HERE}", "--include_imports", "-o/dev/stdout", "values.proto")
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(files).file)
    return classes["values.Call"]


def make(call_type, fields):
    pool = call_type.DESCRIPTOR.file.pool
    return json_format.ParseDict(fields, call_type(), descriptor_pool=pool)


def query(expression, *options, stdin=None):
    source = ["--from", "json"] if stdin is None else ["--from", "binary"]
    data = json.dumps(SAMPLE) if stdin is None else stdin
    output = pbwalk("query", *CALL, *source, expression, *options, stdin=data)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (".size == 9007199254740993, .size > 9007199254740992, 100 > .size", [True, True, False]),
        ('.user == "ann", .cached == false, .extra < 3, .detail == "3s"', [True] * 4),
        ('.mask == "a.userName,b", .mask == "a.user_name,b", .mask == "b"', [True, True, False]),
        ('.start > "2024-05-01T10:00:00Z", .start == "2024-05-01T12:00:00.25+02:00"', [True] * 2),
        ('.start >= "2024-05", .start < "2024-05-01", .start < .end', [True, False, True]),
        ('.timeout < "-1s", .timeout == -1.5, .start > 1714557600', [True] * 3),
        (
            ".retries | sort | map(todate[:4]), (max | todate[:4])",
            [["2024", "2025", "2026"], "2026"],
        ),
        (".end - .start, .start - .end | unwrap", ["89.750s", "-89.750s"]),
        (".start + .timeout, .timeout + .timeout | unwrap", ["2024-05-01T09:59:58.750Z", "-3s"]),
        ('.end - "90s" | unwrap', ["2024-05-01T10:00:00Z"]),
        (".size + 1, .size % 10, ([.size, .extra] | min | unwrap)", [9007199254740994, 3, 2.5]),
        ("[.size, .size] | add", [18014398509481986]),
        (
            '[.id, .end, .user, .cached, .size] | join(" ")',
            ["7 2024-05-01T10:01:30Z ann false 9007199254740993"],
        ),
        ("[.timeout, .user, .extra] | @csv, @tsv", ['"-1.500s","ann",2.5', "-1.500s\tann\t2.5"]),
        ('"by " + .user, (.user | test("^a")), {(.user): 1}', ["by ann", True, {"ann": 1}]),
        (".timeout | tonumber", [-1.5]),
        (".timeout, .end - .start | abs | unwrap", ["1.500s", "89.750s"]),
        ('.end + " 5m", .end + "s"', ["2024-05-01T10:01:30Z 5m", "2024-05-01T10:01:30Zs"]),
        (
            ".start | gmtime, mktime, fromdate",
            [[2024, 4, 1, 10, 0, 0.25, 3, 121], 1714557600, 1714557600],
        ),
        (
            '.labels | .env, .ports[1].tls, .missing, has("none"), has("x")',
            ["prod", True, None, True, False],
        ),
        ("[.. | .env? | strings]", [["prod"]]),
        # What release 1.0 gave.
        (
            ".start.nanos, .size.value, .labels.fields.env",
            [250000000, 9007199254740993, {"string_value": "prod"}],
        ),
        (
            '.user, (.user | keys, type, . == {value: "ann"})',
            [{"value": "ann"}, ["value"], "object", True],
        ),
        (".labels | keys", [["fields"]]),
    ],
)
def test_a_well_known_type_acts_as_its_value(expression, expected):
    assert query(expression) == expected


@pytest.mark.parametrize("length", ["5m", "1h30m", "-2d", "0.5ms"])
def test_a_duration_in_other_units_is_not_joined_as_text(length):
    expression = f'.end + "{length}"'
    assert "in seconds" in failure("query", *CALL, expression, stdin=json.dumps(SAMPLE))


def test_unwrapping_gives_protojson_but_for_numbers():
    expected = SAMPLE | {"size": int(SAMPLE["size"])}
    assert query("unwrap") == query(".", "--unwrap") == [expected]
    assert query("{a: [.user]}", "--unwrap") == [{"a": ["ann"]}]


@pytest.mark.parametrize(
    ("expression", "changes"),
    [
        (
            '.timeout = "5s" | .size = 3 | .user = "" | .cached = true',
            {"timeout": "5s", "size": 3, "user": "", "cached": True},
        ),
        (
            '.start = 1714557600.1 | .end += "0.5s"',
            {"start": "2024-05-01T10:00:00.100Z", "end": "2024-05-01T10:01:30.500Z"},
        ),
        (
            ".timeout = .end - .start | .size += 1",
            {"timeout": "89.750s", "size": "9007199254740994"},
        ),
        (
            '.mask = "one_two,threeFour" | .note = .user',
            {"mask": "oneTwo,threeFour", "note": "ann"},
        ),
        (".timeout = {seconds: 4} | .extra = {bool_value: true}", {"timeout": "4s", "extra": True}),
        (
            '.extra = {a: [1, null]} | .labels = {b: "c"}',
            {"extra": {"a": [1, None]}, "labels": {"b": "c"}},
        ),
        (".labels = {fields: {a: {number_value: 1}}}", {"labels": {"a": 1}}),
        (
            ".labels.new.deep = {string_value: 1} | del(.labels.ports, .labels.none)",
            {"labels": {"env": "prod", "new": {"deep": {"string_value": 1}}}},
        ),
        (
            ".labels.ports[0] += 1 | .labels.ports[1:] = [2, 3] | .labels += {env: null}",
            {"labels": {"env": None, "ports": [81, 2, 3], "none": None}},
        ),
        (
            "del(.labels.ports[0], .labels.ports[1].tls)",
            {"labels": SAMPLE["labels"] | {"ports": [{}]}},
        ),
        (
            ".parent.labels.a = 1 | .retries |= map(todate)[:1]",
            {"parent": {"labels": {"a": 1}}, "retries": ["2025-01-01T00:00:00Z"]},
        ),
        ("unwrap", {}),
    ],
)
def test_assigning_values(call_type, expression, changes):
    before = make(call_type, SAMPLE).SerializeToString()
    after = pbwalk(
        "edit", *CALL, "--from", "binary", expression, "-o", "-", stdin=before, binary=True
    )
    assert call_type.FromString(after) == make(call_type, SAMPLE | changes)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ('.timeout > "1m"', "cannot compare a Duration"),
        (".start + .end", "two Timestamps"),
        ('.start = "yesterday"', "is no google.protobuf.Timestamp"),
        ('.start + "315576000000s"', "out of the range"),
        (".labels.env.x = 1", "cannot index string"),
        (".labels.big = .size", "would round"),
    ],
)
def test_what_has_no_right_answer_is_an_error(expression, cause):
    assert cause in failure("query", *CALL, "--from", "json", expression, stdin=json.dumps(SAMPLE))


def test_a_false_wrapper_as_a_condition_is_reported():
    result = run("query", *CALL, "--from", "json", "select(.cached).id", stdin=json.dumps(SAMPLE))
    assert result.stdout == b"7\n"
    assert b"holds false" in result.stderr
    assert query("select(.cached | unwrap).id") == []


# ---- Defaults ----


def test_unset_as_default(call_type):
    empty = call_type()
    expected = ["PAID", empty.weight, empty.id, empty.note, empty.parent.weight, None, False]
    expression = '.tier, .weight, .id, .note, .parent.weight, .size, has("tier")'
    assert query(expression, "--unset-as-default", stdin=b"") == expected
    options = ["--from", "binary", "--unset-as-default", "-o", "-"]
    edited = pbwalk("edit", *CALL, ".weight += 3", *options, binary=True)
    assert call_type.FromString(edited) == call_type(weight=2)


@pytest.mark.parametrize(
    ("expression", "warnings"),
    [
        ('.tier == "PAID", .weight < 0', 1),
        (".parent.weight > 0", 1),
        (".weight + 1", 1),
        ("[.weight, 3] | sort", 1),
        (".tier == null, .id == 0, .weight, .weight // 2", 0),
    ],
)
def test_null_in_place_of_a_declared_default_warns_once(expression, warnings):
    result = run(
        "query", *CALL, "--from", "binary", "--framing", "delimited", expression, stdin=b"\0\0"
    )
    assert result.returncode == 0
    assert result.stderr.count(b"--unset-as-default") == warnings


# ---- Numbers ----


def test_quotients_of_large_integers_round_exactly():
    random = Random(1)
    pairs = [(1714557600999999999, 10**9), (2**64 - 1, 10), (-(2**63), 3), (2**62 + 1, 2)]
    pairs += [(random.randrange(-(2**63), 2**64), random.randrange(1, 10**10)) for _ in range(200)]
    expression = "$pairs[] | .[0] / .[1] | [floor, ceil, trunc, . < ceil, .]"
    output = pbwalk("query", "-n", "--argjson", "pairs", json.dumps(pairs), expression)
    for (a, b), line in zip(pairs, output.splitlines(), strict=True):
        exact = Fraction(a, b)
        *rounded, real = json.loads(line)
        assert rounded == [math.floor(exact), math.ceil(exact), math.trunc(exact), a % b != 0]
        assert math.isclose(real, exact, rel_tol=2e-16)


def test_a_whole_double_costs_an_integer_no_digit():
    output = pbwalk("query", "-n", "1714557600999999999 | . + 1e9, . - 1e18, (. / 1e9 | floor)")
    assert output.split() == ["1714557601999999999", "714557600999999999", "1714557600"]


# ---- Bytes ----

SPAN = bytes([0x5B, 0x8E, 0xFF, 0, 0x41])


def test_bytes_and_text(call_type):
    data = call_type(span=SPAN).SerializeToString()
    assert query(".span | explode, @hex, (@hex | ascii_upcase | fromhex) == .", stdin=data) == [
        list(SPAN),
        SPAN.hex(),
        True,
    ]
    assert query(".span | (@base64 | frombase64) == ., (text | @hex)", stdin=data) == [
        True,
        SPAN.hex(),
    ]
    part = '("ff00" | fromhex)'
    assert query(f".span | contains({part}), index({part}), startswith(.[:1])", stdin=data) == [
        True,
        2,
        True,
    ]
    inner = base64.b64encode(call_type(id=150).SerializeToString()).decode()
    assert query(f'"{inner}" | @base64d | decode("Call").id') == [150]
    assert "two digits" in failure("query", "-n", '"abc" | fromhex')
    assert "frombase64" in failure("query", "-n", f'"{inner}" | @base64d | .[1:] | @hex')


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_inflate(call_type, compress):
    inner = call_type(note="x" * 5000).SerializeToString()
    data = call_type(span=compress(inner)).SerializeToString()
    assert query('.span | inflate | decode("Call").note | length', stdin=data) == [5000]
    assert query('try (.span[:-1] | inflate) catch "cut"', stdin=data) == ["cut"]
    bomb = call_type(span=compress(bytes(20 << 20))).SerializeToString()
    for limit in (["--max-memory", "1M"], ["--max-expansion", "2"]):
        assert limit[0] in failure(
            "query", *CALL, "--from", "binary", "try (.span | inflate)", *limit, stdin=bomb
        )


def test_the_hex_hint(call_type, tmp_path):
    hints = tmp_path / "hex.hints"
    hints.write_text('format_version: 1 field { name: "values.Call.span" hex: true }')
    options = [*CALL, "--hints", hints]
    data = call_type(span=SPAN).SerializeToString()
    text = json.dumps({"span": SPAN.hex()}, separators=(",", ":")) + "\n"
    assert pbwalk("query", *options, ".", stdin=data) == text
    assert pbwalk("convert", *options, "--to", "json", stdin=data) == text
    assert (
        pbwalk(
            "convert",
            *options,
            "--to",
            "binary",
            stdin=text.upper().replace("SPAN", "span"),
            binary=True,
        )
        == data
    )
    assert pbwalk("query", *options, f'.span == "{SPAN.hex().upper()}"', stdin=data) == "true\n"
    edit = ["edit", *options, f'.span = "{SPAN.hex()}"', "--from", "binary", "-o", "-"]
    assert pbwalk(*edit, binary=True) == data
    assert "not hex" in failure("convert", *options, "--to", "binary", stdin='{"span":"W47/"}')
    assert f'span: "{SPAN.hex()}"\n' in pbwalk("show", *options, stdin=data)
    other = tmp_path / "other.pb"
    for old, new, shown in [
        (SPAN, b"\xab", f'"{SPAN.hex()}" -> "ab"'),
        (bytes(40) + b"\xab", bytes(40) + b"\xcd", '..."ab" -> ..."cd"'),
    ]:
        other.write_bytes(call_type(span=new).SerializeToString())
        before = call_type(span=old).SerializeToString()
        assert shown in pbwalk("diff", *options, "-", other, stdin=before, status=1)


def test_removing_unknown_fields(call_type):
    known = call_type(id=1, parent=call_type(id=2), history=[1, 2])
    first, second = b"\xa0\x06\x01", b"\xaa\x06\x01x"
    parent = call_type(id=2).SerializeToString() + first
    # The packed list has a number that its closed enum lacks.
    data = (
        b"\x08\x01"
        + first
        + b"\x7a"
        + bytes([len(parent)])
        + parent
        + second
        + b"\x9a\x01\x03\x01\x07\x02"
    )

    def edit(expression):
        return pbwalk(
            "edit", *CALL, "--from", "binary", expression, "-o", "-", stdin=data, binary=True
        )

    assert edit("del(.. | unknown_fields?)") == known.SerializeToString()
    assert edit("del(unknown_fields[] | select(.number == 101))") == data.replace(second, b"")
    assert edit(".parent | unknown_fields = []") == known.parent.SerializeToString()
    options = [*CALL, "--from", "binary", "-o", "-"]
    assert "not add" in failure("edit", "unknown_fields[0].value = 5", *options, stdin=data)


# ---- The program around the query ----


def test_arguments_and_environment():
    output = pbwalk(
        "query",
        "-n",
        "$ARGS, env.X",
        "--arg",
        "a",
        "1",
        "--args",
        "b",
        "--jsonargs",
        "[2]",
        env={"X": "y"},
    )
    assert output == '{"positional":["b",[2]],"named":{"a":"1"}}\n"y"\n'


def test_slurp_and_positions():
    options = [*CALL, "--from", "json"]
    lines = '{"id":1}\n\n{"id":2}\n'
    assert pbwalk("query", *options, "--slurp", "map(.id)", stdin=lines) == "[1,2]\n"
    assert (
        pbwalk("query", *options, "[input_record_number, input_line_number]", stdin=lines)
        == "[1,1]\n[2,3]\n"
    )


def test_logging_and_halting():
    result = run(
        "query", "-n", '1 | debug | ("a" | stderr | empty), ., ({b: 2} | halt_error(3)), 4'
    )
    assert (result.stdout, result.stderr, result.returncode) == (
        b"1\n",
        b'["DEBUG:",1]\na{"b":2}\n',
        3,
    )
    options = [*CALL, "--from", "json"]
    lines = '{"id":1}\n{"id":2}\n{"id":3}\n'
    assert pbwalk("query", *options, "if .id == 2 then halt else .id end", stdin=lines) == "1\n"
    assert "halted" in failure("edit", *options, "halt", "-o", "-", stdin=lines)


def test_a_search_counts_its_steps():
    assert "--max-steps" in failure(
        "query", "-n", "--max-steps", "1000", '"a" * 100000 | test("a*b|a*c")'
    )
