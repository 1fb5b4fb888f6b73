"""An Any whose type the schema does not import, and fields that share a JSON name."""

import json

import pytest
from google.protobuf import any_pb2, duration_pb2, json_format, struct_pb2, type_pb2

from tests.support.cli import failure, pbwalk, run

SCHEMA = """
syntax = "proto3";
package log;
import "google/protobuf/any.proto";
message Entry {
  int32 id = 1;
  google.protobuf.Any detail = 2;
  repeated google.protobuf.Any more = 3;
  map<string, google.protobuf.Any> named = 4;
}
"""
URL = "type.googleapis.com/"


@pytest.fixture
def entry(tmp_path):
    (tmp_path / "log.proto").write_text(SCHEMA)
    return ["-s", tmp_path / "log.proto", "-t", "Entry"]


def packed(message):
    result = any_pb2.Any()
    result.Pack(message)
    return result


def as_detail(any_message):
    payload = any_message.SerializeToString()
    assert len(payload) < 128
    return bytes([0x12, len(payload)]) + payload


@pytest.mark.parametrize(
    "content",
    [
        duration_pb2.Duration(seconds=3),
        json_format.ParseDict({"k": [1.5, None]}, struct_pb2.Struct()),
        type_pb2.Field(name="f", number=2),
        type_pb2.Option(name="o", value=packed(duration_pb2.Duration(nanos=5))),
    ],
    ids=lambda content: content.DESCRIPTOR.name,
)
def test_json_of_a_built_in_type_is_that_of_python(entry, content):
    wire = as_detail(packed(content))
    result = run("convert", *entry, "--from", "binary", "--to", "json", stdin=wire)
    assert json.loads(result.stdout) == {"detail": json_format.MessageToDict(packed(content))}
    assert result.stderr == b""
    assert pbwalk("convert", *entry, "--to", "binary", stdin=result.stdout, binary=True) == wire


def test_text_queries_and_edits_find_built_in_types(entry):
    wire = as_detail(packed(duration_pb2.Duration(seconds=3)))
    text = f"detail {{ [{URL}google.protobuf.Duration] {{ seconds: 3 }} }}"
    assert pbwalk("convert", *entry, "--to", "binary", stdin=text, binary=True) == wire
    binary = [*entry, "--from", "binary"]
    assert pbwalk("query", *binary, ".detail.seconds", stdin=wire) == "3\n"
    five = as_detail(packed(duration_pb2.Duration(seconds=5)))
    for edit in [
        ".detail.seconds += 2",
        f'.detail = {{"@type": "{URL}google.protobuf.Duration", seconds: 5}}',
    ]:
        assert pbwalk("edit", *binary, edit, "-", "-o", "-", stdin=wire, binary=True) == five


def test_an_any_inside_a_built_in_type_finds_the_types_of_the_schema(entry):
    own = any_pb2.Any(type_url=URL + "log.Entry", value=b"\x08\x07")
    wire = as_detail(packed(type_pb2.Option(value=own)))
    assert pbwalk("query", *entry, "--from", "binary", ".detail.value.id", stdin=wire) == "7\n"


def test_the_bytes_that_stood_for_a_built_in_type_are_still_read(entry):
    stored = json.dumps({"detail": {"@type": URL + "google.protobuf.Duration", "@value": "CAM="}})
    assert pbwalk("query", *entry, ".detail.seconds", stdin=stored) == "3\n"


def test_threads_agree_on_the_built_in_type(entry):
    line = json.dumps({"detail": {"@type": URL + "google.protobuf.Duration", "value": "1s"}})
    output = pbwalk("query", *entry, "-j", 4, ".detail.seconds", stdin=(line + "\n") * 20000)
    assert output == "1\n" * 20000


@pytest.mark.parametrize("name", ["no.Such", "google.protobuf.Such"])
def test_an_any_of_unknown_type_is_skipped_on_request(entry, name):
    stranger = {"a": [1, {"b": 2}], "@type": URL + name}
    known = {"@type": URL + "log.Entry", "id": 1}
    long_key = "k" * 5000
    as_json = json.dumps(
        {"detail": stranger, "more": [stranger, known], "named": {long_key: stranger}, "id": 4}
    )
    block = f"{{ [{URL}{name}] {{ a: [1, 2] }} }}"
    as_text = f"""detail {block} more [{block}, {{ [{URL}log.Entry] {{ id: 1 }} }}]
        named {{ key: "{long_key}" value {block} }} id: 4"""
    for data in (as_json, as_text):
        assert f'no type "{name}"' in failure("convert", *entry, "--to", "json", stdin=data)
        output = pbwalk("convert", *entry, "--to", "json", "--ignore-unknown", stdin=data)
        assert json.loads(output) == {"id": 4, "more": [known]}


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["runId", "run_id"], ["runId", "run_id"]),
        (["run_id", "runId"], ["run_id", "runId"]),
        (["run_id", "run__id", "a_b"], ["runId", "run__id", "aB"]),
    ],
)
def test_fields_that_share_a_json_name_stay_apart(tmp_path, names, keys, indent):
    fields = "".join(f"optional int32 {name} = {i};" for i, name in enumerate(names, 1))
    (tmp_path / "n.proto").write_text(f'syntax = "proto2"; message N {{ {fields} }}')
    convert = ["convert", "-s", tmp_path / "n.proto", "-t", "N"]
    text = "".join(f"{name}: {i}\n" for i, name in enumerate(names, 1))
    output = pbwalk(*convert, "--to", "json", "--indent", indent, stdin=text)
    assert json.loads(output) == {key: i for i, key in enumerate(keys, 1)}
    assert pbwalk(*convert, "--to", "text", stdin=output) == text
