"""show and diff on the well-known types, whose spellings are those of ProtoJSON."""

import json

import pytest

from tests.support.cli import failure, pbwalk

SCHEMA = """
syntax = "proto3";
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Job {
  google.protobuf.Timestamp at = 1;
  google.protobuf.Duration span = 2;
  google.protobuf.Int64Value tries = 3;
  google.protobuf.DoubleValue load = 4;
  google.protobuf.FieldMask mask = 5;
  google.protobuf.Struct meta = 6;
  google.protobuf.Value extra = 7;
  repeated google.protobuf.Duration laps = 8;
  map<string, google.protobuf.StringValue> notes = 9;
  google.protobuf.Any detail = 10;
  Job next = 11;
}
"""
NOON = "2024-05-01T12:00:00Z"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.proto").write_text(SCHEMA)


def save(name, content):
    """An object as JSON, or a string as the text format."""
    path = name + (".txtpb" if isinstance(content, str) else ".json")
    with open(path, "w") as file:
        file.write(content if isinstance(content, str) else json.dumps(content))
    return path


def show(content, *options, type_name="Job"):
    output = pbwalk("show", "-s", "job.proto", "-t", type_name, save("a", content), *options)
    return output.splitlines()[1:]


def diff(a, b, *options, status=1, type_name="Job"):
    paths = save("a", a), save("b", b)
    return pbwalk("diff", "-s", "job.proto", "-t", type_name, *paths, *options, status=status)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ({"at": NOON}, f'at: "{NOON}"'),
        ({"span": "-1.500s"}, 'span: "-1.500s"'),
        ({"tries": "0"}, "tries: 0"),
        ({"load": 2}, "load: 2.0"),
        ({"mask": "a.b,runId"}, 'mask: "a.b,run_id"'),
        ({"mask": ""}, 'mask: ""'),
        ({"meta": {"b": [1, 2.5, None], "a": {}}}, 'meta: {"a": {}, "b": [1, 2.5, null]}'),
        ({"extra": None}, "extra: null"),
        ({"laps": ["1s", "2s"]}, 'laps: ["1s", "2s"]'),
        ({"notes": {"k": "v"}}, 'notes["k"]: "v"'),
        ({"next": {"span": "1s", "extra": True}}, 'next { span: "1s", extra: true }'),
        (
            {"detail": {"@type": "x/google.protobuf.Duration", "value": "3s"}},
            'detail { [x/google.protobuf.Duration] "3s" }',
        ),
        ("at { seconds: 999999999999 }", "at { seconds: 999999999999 }"),
        ("span { seconds: 1 nanos: -1 }", "span { seconds: 1, nanos: -1 }"),
        ('mask { paths: "a,b" }', 'mask { paths: ["a,b"] }'),
        ("extra {}", "extra {}"),
    ],
)
def test_show_prints_values_unless_that_would_hide_something(content, line):
    assert show(content) == [line]


def test_show_keeps_unknown_fields_and_damage():
    assert show("span { seconds: 1 9: 5 }") == [
        "span {",
        "  seconds: 1",
        "  9: 5  # unknown field",
        "}",
    ]
    command = ["show", "-s", "job.proto", "-t", "Job", "--salvage"]
    assert "  seconds: 1\n  !! damaged" in pbwalk(*command, stdin=b"\x12\3\b\1\x10", status=1)


def test_show_breaks_a_long_struct_into_lines():
    assert show({"meta": {"k": ["x" * 30, {"y": "z" * 20}], "n": 1}}, "--width", 44) == [
        "meta: {",
        '  "k": [',
        f'    [0]: "{"x" * 30}"',
        f'    [1]: {{"y": "{"z" * 20}"}}',
        "  ]",
        '  "n": 1',
        "}",
    ]
    assert show({"k": [1]}, type_name="Struct") == ['"k": [1]']
    assert show("seconds: 2", type_name="Duration") == ['"2s"']


@pytest.mark.parametrize(
    ("a", "b", "line"),
    [
        (
            {"at": NOON},
            {"at": "2024-05-01T12:00:01.500Z"},
            f'.at: "{NOON}" -> "2024-05-01T12:00:01.500Z"',
        ),
        ({}, {"span": "5s"}, '.span: added "5s"'),
        ({"tries": 0}, {"tries": 3}, ".tries: 0 -> 3"),
        ({"mask": "a"}, {"mask": "a,b"}, '.mask: "a" -> "a,b"'),
        ({"meta": {"env": "a"}}, {"meta": {"env": "b"}}, '.meta.env: "a" -> "b"'),
        ({"meta": {"a b": 1}}, {"meta": {"a b": [1]}}, '.meta["a b"]: 1 -> [1]'),
        ({"meta": {"a": {"b": [1]}}}, {"meta": {"a": {"b": [1, 2]}}}, ".meta.a.b[1]: added 2"),
        ({"meta": {"fields": 1}}, {"meta": {"fields": 2}}, '.meta.fields["fields"]: 1 -> 2'),
        ({"extra": None}, {"extra": False}, ".extra: null -> false"),
        ("at { seconds: 1 }", "at { seconds: 999999999999 }", ".at.seconds: 1 -> 999999999999"),
    ],
)
def test_diff_prints_values_under_a_path_that_can_be_ignored(a, b, line):
    assert diff(a, b) == line + "\n"
    assert diff(a, b, "--ignore", line.split(": ")[0], status=0) == ""


def test_diff_starts_a_path_in_a_struct_with_a_dot():
    assert diff({"a b": 1, "c": 1}, {"a b": 2}, type_name="Struct") == (
        '.["a b"]: 1 -> 2\n.c: removed 1\n'
    )


def test_diff_applies_its_options_inside_them():
    assert diff({"load": 1}, {"load": 1.01}, "--tolerance", 0.1, status=0) == ""
    assert diff({"span": "1.2s"}, {"span": "1.3s"}, "--ignore", ".span.nanos", status=0) == ""
    paths = save("a", {}), save("b", {})
    command = ["diff", "-s", "job.proto", "-t", "Job", *paths]
    assert 'no field "nano"' in failure(*command, "--ignore", ".span.nano")


def test_the_json_of_diff_has_their_fields():
    a, b = {"span": "1s", "meta": {"k": 1}}, {"span": "2s", "meta": {"k": 2}, "tries": 1}
    assert json.loads(diff(a, b, "--to", "json")) == [
        {"path": ".span.seconds", "kind": "changed", "old": 1, "new": 2},
        {"path": ".tries", "kind": "added", "new": {"value": 1}},
        {"path": '.meta.fields["k"].number_value', "kind": "changed", "old": 1, "new": 2},
    ]
