"""The columns in a summary of records, against counting in Python."""

import csv
import json
import math
import random
import struct
from collections import Counter

import pytest

from tests.records.records import delimited, field, tfrecord, varint
from tests.support.cli import SAMPLES, pbwalk, run

SCHEMA = """
syntax = "proto3";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum Level { INFO = 0; ERROR = 1; }
message Peer { string host = 1; optional sint32 port = 2; }
message Log {
  uint64 id = 1;
  Level level = 2;
  Peer peer = 3;
  repeated string tags = 4;
  map<string, int32> counts = 5;
  google.protobuf.Timestamp at = 6;
  google.protobuf.DoubleValue score = 7;
  repeated Peer hops = 8;
  oneof end { bool done = 9; bytes rest = 10; }
  Log cause = 11;
}
"""
LOG = ("-s", "log.proto", "-t", "Log")
EXAMPLES = ("-t", "tensorflow.Example", "--framing", "delimited")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.proto").write_text(SCHEMA)
    return tmp_path


def columns(*arguments, **options):
    summary = json.loads(pbwalk("summary", "--to", "json", *arguments, **options))
    return {column.pop("name"): column for column in summary["columns"]}


def counted(values):
    counts = sorted(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]))
    commonest = [{"value": value, "count": count} for value, count in counts[:10]]
    return {"distinct": len(counts), "commonest": commonest}


def span(name, values):
    return {f"min{name}": min(values), f"max{name}": max(values)}


def of_text(values):
    return span("", values) | span("_size", [len(v.encode()) for v in values]) | counted(values)


def test_each_kind_of_field(folder):
    draw = random.Random(1)
    logs = [
        {
            "id": draw.choice([0, 7, 2**64 - 1]),
            "level": draw.choice(["INFO", "INFO", "ERROR"]),
            "peer": draw.choice(
                [None, {}, {"host": "é"}, {"host": "a", "port": -draw.randrange(3)}]
            ),
            "tags": draw.choices("xyz", k=draw.randrange(4)),
            "counts": dict.fromkeys(draw.sample("abc", draw.randrange(3)), 1),
            "at": draw.choice([None, "2024-01-01T00:00:00Z", "2024-01-01T00:00:00.500Z"]),
            "score": draw.choice([None, 0, -2.5, "NaN"]),
            "hops": [{}] * draw.randrange(2),
            "done": draw.choice([None, False]),
        }
        for _ in range(500)
    ]
    (folder / "logs.jsonl").write_text("".join(json.dumps(log) + "\n" for log in logs))
    found = columns(*LOG, "logs.jsonl")
    (heading,) = csv.reader(pbwalk("convert", *LOG, "logs.jsonl", "--to=csv").splitlines()[:1])
    assert list(found) == heading

    def all_of(name):
        return [log[name] for log in logs if log[name] is not None]

    def check(name, type, there, facts):
        assert found[name] == {"type": type, "missing": len(logs) - len(there)} | facts

    check("id", "uint64", logs, span("", all_of("id")) | counted(all_of("id")))
    check("level", "enum", logs, counted(all_of("level")))
    hosts = [peer.get("host", "") for peer in all_of("peer")]
    check("peer.host", "string", hosts, of_text(hosts))
    ports = [peer["port"] for peer in all_of("peer") if "port" in peer]
    check("peer.port", "int32", ports, span("", ports) | counted(ports))
    for name, type in [("tags", "list<string>"), ("counts", "map<string, int32>")]:
        lengths = span("_length", list(map(len, all_of(name))))
        check(name, type, logs, of_text([v for each in all_of(name) for v in each]) | lengths)
    times = {"min": "2024-01-01T00:00:00Z", "max": "2024-01-01T00:00:00.500Z"}
    check("at", "timestamp", all_of("at"), times | counted(all_of("at")))
    scores = [score for score in all_of("score") if score != "NaN"]
    nan = {"nan": all_of("score").count("NaN")}
    check("score", "double", all_of("score"), nan | span("", scores) | counted(scores))
    check("hops", "list<struct>", logs, {"min_length": 0, "max_length": 1})
    check("done", "bool", all_of("done"), counted(all_of("done")))
    check("rest", "binary", [], {})
    check("cause.cause.id", "uint64", [], {})


def feature(name, values, is_packed=True):
    if values is None:
        content = b""
    elif values and isinstance(values[0], bytes):
        content = field(1, b"".join(field(1, value) for value in values))
    elif values and isinstance(values[0], float):
        content = field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
    elif is_packed:
        content = field(3, field(1, b"".join(varint(value % 2**64) for value in values)))
    else:
        content = field(3, b"".join(b"\x08" + varint(value) for value in values))
    return field(1, field(1, name.encode()) + field(2, content))


def examples(*records):
    return b"".join(delimited(field(1, b"".join(features))) for features in records)


def test_dirty_features_from_a_pipe():
    records = [
        [feature("mixed", [3]), feature("sparse", []), feature("text", [b"a"])],
        [feature("mixed", [1.5]), feature("sparse", None), feature("text", [b"\xff"])],
        [feature("mixed", [b"x"]), feature("sparse", [-4]), feature("wide", [0.5, math.inf])],
        [feature("twice", [9]), feature("twice", [1, 2], is_packed=False)],
    ]
    # Two Features in one Example are merged.
    merged = delimited(field(1, feature("twice", [8])) + field(1, feature("twice", [2])))
    found = columns(*EXAMPLES, stdin=examples(*records) + merged)
    assert {name: (each["type"], each["missing"]) for name, each in found.items()} == {
        "mixed": ("int64 or float or string", 2),
        "sparse": ("int64", 4),
        "text": ("binary", 3),
        "twice": ("list<int64>", 3),
        "wide": ("list<float>", 4),
    }
    assert (found["mixed"]["min"], found["mixed"]["max"], found["sparse"]["min"]) == (1.5, 3, -4)
    assert [each["value"] for each in found["text"]["commonest"]] == ["YQ==", "/w=="]
    assert found["twice"]["commonest"] == counted([1, 2, 2])["commonest"]
    assert "commonest" not in found["wide"] and found["wide"]["min"] == 0.5


def test_the_range_of_long_lists_of_floats():
    draw = random.Random(3)
    lists = [[draw.randrange(-(10**6), 10**6) / 4 for _ in range(30 + i)] for i in range(40)]
    content = examples(*([feature("e", [*each, math.nan])] for each in lists))
    found = columns(*EXAMPLES, stdin=content)["e"]
    ends = [struct.unpack("f", struct.pack("f", found[end]))[0] for end in ("min", "max")]
    assert ends == [min(map(min, lists)), max(map(max, lists))]
    assert (found["nan"], found["min_length"], found["max_length"]) == (40, 31, 70)


def test_features_are_those_of_the_types_own_summary(folder):
    content = examples(
        [feature("a", [1, 2]), feature("b", None), feature("c", [])],
        [feature("a", [b"x"]), feature("b", [0.5] * 3)],
    )
    # A later hint for the columns takes the quicker way back.
    (folder / "own.hints").write_text(
        'format_version: 1 type { name: "tensorflow.Example" flat { spread: "features.feature" } }'
    )
    quick = pbwalk("summary", *EXAMPLES, stdin=content)
    assert quick == pbwalk("summary", *EXAMPLES, "--hints", "own.hints", stdin=content)
    command = ("summary", *EXAMPLES, "--to", "json")
    assert pbwalk(*command, stdin=content) == pbwalk(*command, "--hints=own.hints", stdin=content)
    assert "float or none   length 0 to 3" in quick and "in 1 of 2 records" in quick


def test_of_many_values_the_counts_are_bounds_and_say_so():
    draw = random.Random(2)
    # 7 is common from the start, and 8 only after much was forgotten.
    values = [7 if draw.random() < 0.2 else draw.randrange(10, 10**9) for _ in range(20_000)]
    values[0], values[1] = 7, 8
    values += [8 if draw.random() < 0.3 else draw.randrange(10, 10**9) for _ in range(5_000)]
    content = examples(*([feature("n", [value])] for value in values))
    found = columns(*EXAMPLES, stdin=content)["n"]
    assert found["approximate"] and "distinct" not in found
    assert (found["min"], found["max"]) == (7, max(values))
    first, second = found["commonest"]
    assert first == {"value": 7, "count": values.count(7)} and second["value"] == 8
    assert second["count"] < values.count(8) <= second["at_most"]
    assert second["at_most"] - second["count"] <= len(values) / 1024
    text = pbwalk("summary", *EXAMPLES, stdin=content)
    assert f"many distinct: 7 ({first['count']}), 8 (at least {second['count']})" in text


def test_long_text_is_counted_whole_and_shown_in_part():
    start = "\x1b" + "é" * 40
    content = examples(*([feature("s", [(start + end).encode()])] for end in "aab"))
    found = columns(*EXAMPLES, stdin=content)["s"]
    assert found["commonest"][0] == {"value": start[:32], "size": 82, "count": 2}
    assert found["distinct"] == 2 and "min" not in found
    assert "\x1b" not in pbwalk("summary", *EXAMPLES, "--full", stdin=content)


@pytest.mark.parametrize("name", ["events.out.tfevents.train.v1", "trees.tfrecord"])
def test_the_columns_are_the_tables(name):
    rows = list(csv.DictReader(pbwalk("convert", SAMPLES / name, "--to=csv").splitlines()))
    found = columns(SAMPLES / name)
    assert list(found) == list(rows[0])
    for key, column in found.items():
        assert column["missing"] == sum(row[key] == "" for row in rows)
        if column["type"] == "int64":
            assert column["max"] == max(int(row[key]) for row in rows)


def test_a_fault_that_only_the_columns_meet_is_a_warning(folder):
    (folder / "own.hints").write_text(
        "format_version: 1 type { name: 'Log' summary: '{records: ([., inputs] | length)}' }"
    )
    (folder / "a.tfrecord").write_bytes(tfrecord(b"") + tfrecord(field(3, b"\x0a\x05")))
    result = run("summary", *LOG, "--hints", "own.hints", "a.tfrecord", "--to", "json")
    assert (result.returncode, json.loads(result.stdout)) == (0, {"records": 2})
    assert b"record 2" in result.stderr and b"the summary has no columns" in result.stderr


def test_keys_past_the_limit_are_warned_of():
    content = examples(*([feature(f"{i}.{j}", [1]) for j in range(1000)] for i in range(66)))
    result = run("summary", *EXAMPLES, stdin=content)
    assert b"only the first 65536 columns" in result.stderr and b"65525 more" in result.stdout


def test_strings_that_are_not_all_text_are_called_binary(folder):
    (folder / "old.proto").write_text('syntax = "proto2"; message Old { optional string s = 1; }')
    old = ("-s", "old.proto", "-t", "Old", "--framing", "delimited")
    content = delimited(b"\n\1a") + delimited(b"\n\1\xff")
    assert columns(*old, stdin=content)["s"]["type"] == "binary"
    assert " 1 byte " in pbwalk("summary", *old, stdin=content)
