"""The command's reports as data, beside its JSON, the onnx package and protoc."""

import io
import json
import shutil

import onnx
import pbwalk
import pytest
from google.protobuf import descriptor_pb2

from tests.support.cli import SAMPLES, protoc, run

MODEL = SAMPLES / "control_flow.onnx"
TREES = SAMPLES / "trees.tfrecord"
SHOP = """// A file's header.

syntax = "proto2";
package shop;
import public "google/protobuf/descriptor.proto";
option java_package = "shop.api";

message Route { optional string get = 1; repeated uint64 ids = 2; }
extend google.protobuf.MethodOptions { optional Route route = 50000; }

// What was "asked" for.
message Order {
  option deprecated = true;
  required uint64 id = 1 [default = 18446744073709551615];  // Never reused.
  repeated sint64 deltas = 2 [packed = true];
  map<string, Order> parts = 3;
  oneof payment { string card = 4; State state = 5 [default = PAID]; }
  optional double ratio = 6;
  enum State { NEW = 0; PAID = 1 [deprecated = true]; }
  reserved 10 to 12;
  reserved "note";
  extensions 100 to max;
}

service Till {
  // Follows one.
  rpc Watch(Order) returns (stream Order) { option (route) = { get: "/v1", ids: [1, 2] }; }
}
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SHOP)
    return pbwalk.Schema.load("shop.proto")


def printed(*arguments):
    """The values that the command prints as JSON."""
    result = run(*arguments, "--to", "json")
    assert result.returncode in (0, 1), result.stderr
    text, values = result.stdout.decode().strip(), []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:].strip()
    return values


@pytest.mark.parametrize(
    "name", ["control_flow.onnx", "trees.tfrecord.gz", "convnet_frozen.pbtxt", "convnet.meta"]
)
def test_data_is_what_the_command_prints(name):
    path = SAMPLES / name
    assert [pbwalk.summary(path)] == printed("summary", path)
    assert [pbwalk.check(path)] == printed("check", path)
    assert [pbwalk.size(path, depth=2, top=3)] == printed("size", path, "--depth=2", "--top=3")
    assert [pbwalk.size(path, no_hints=True)] == printed("size", path, "--no-hints")


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_list_or_a_pattern_gives_a_list_however_long(jobs):
    assert pbwalk.summary([MODEL, TREES], jobs=jobs) == printed("summary", MODEL, TREES)
    assert pbwalk.check([MODEL, TREES], jobs=jobs) == printed("check", MODEL, TREES)
    (only,) = pbwalk.summary(SAMPLES / "trees.*.gz")
    assert (only["file"], only["records"]) == (f"{TREES}.gz", 20)
    with pytest.raises(pbwalk.Error, match="not a list or a pattern"):
        pbwalk.size(SAMPLES / "trees.*")


def test_a_part_of_the_records():
    assert pbwalk.summary(TREES, limit=7)["records"] == 7
    assert pbwalk.check(TREES, skip=15)["records"] == 5
    assert pbwalk.summary(SAMPLES / "trees.tfrecord*", total=True, skip=25)["records"] == 35
    with pytest.raises(pbwalk.Error, match="limit must be at least 1"):
        pbwalk.size(TREES, limit=0)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_message_and_a_file_object_stand_for_their_file(jobs):
    model, expected = pbwalk.load(MODEL), pbwalk.summary(MODEL)
    assert pbwalk.summary(model) == pbwalk.summary(io.BytesIO(MODEL.read_bytes())) == expected
    assert pbwalk.size(model) == pbwalk.size(MODEL)
    assert pbwalk.size(model.graph)["bytes"] == onnx.load(MODEL).graph.ByteSize()
    verdicts = pbwalk.check([model, io.BytesIO(TREES.read_bytes()), model.graph], jobs=jobs)
    types = ["onnx.ModelProto", "tensorflow.Example", "onnx.GraphProto"]
    assert [each["message_type"] for each in verdicts] == types
    with pytest.raises(pbwalk.Error, match="framing= has no effect"):
        pbwalk.check(model, framing="grpc")


def test_a_fault_has_its_place_and_makes_the_verdict_false():
    data = bytearray(TREES.read_bytes())
    second = 16 + int.from_bytes(data[:8], "little")
    data[second + 20] ^= 1
    verdict = pbwalk.check(io.BytesIO(data[:-1]))
    assert not verdict and not verdict["ok"] and pbwalk.check(TREES)
    assert [(each["status"], each["record"]) for each in verdict["faults"]] == [
        ("data", 2),
        ("data", 20),
    ]
    assert "checksum" in verdict["faults"][0]["message"]
    (fault,) = pbwalk.check(io.BytesIO(b'{\n"producer": []}'), type="VersionDef")["faults"]
    assert (fault["line"], fault["column"], fault["offset"]) == (2, 13, None)
    with pytest.raises(FileNotFoundError):
        pbwalk.check([MODEL, "absent"])


def test_an_edited_message_is_checked_with_its_external_data(tmp_path):
    for name in "mlp_external.onnx", "mlp_external.onnx.data":
        shutil.copy(SAMPLES / name, tmp_path)
    model = pbwalk.load(tmp_path / "mlp_external.onnx")
    model.set_unknown_fields(b"\xf8\x07\x01")
    assert pbwalk.check(model)["unknown"]["number"] == 127
    assert pbwalk.check(model) and not pbwalk.check(model, strict=True)
    (tmp_path / "mlp_external.onnx.data").unlink()
    assert pbwalk.check(model)["faults"][0]["path"].startswith(".graph.initializer[")


def test_differences_hold_exact_values(shop):
    order = shop.message("Order")
    old = order.new(id=2**64 - 1, deltas=[-(2**63)], card='\n"é\0', ratio=0.1)
    new = order.new(id=2**53 + 1, deltas=[2**63 - 1], card="", ratio=1e300)
    assert [(each["path"], each["old"], each["new"]) for each in pbwalk.diff(old, new)] == [
        (".id", 2**64 - 1, 2**53 + 1),
        (".deltas[0]", -(2**63), 2**63 - 1),
        (".card", '\n"é\0', ""),
        (".ratio", 0.1, 1e300),
    ]
    old.save("old.bin")
    new.save("new.bin")
    expected = printed("diff", "-s", "shop.proto", "-t", "Order", "old.bin", "new.bin")
    assert [pbwalk.diff("old.bin", new)] == expected
    assert pbwalk.diff(old, "old.bin") == []


def test_diff_takes_the_options_of_the_command(shop):
    model, other = pbwalk.load(MODEL), pbwalk.load(MODEL)
    other.graph.input.reverse()
    other.doc_string = "new"
    assert pbwalk.diff(model, other, ignore="doc_string")
    assert pbwalk.diff(model, other, key="ValueInfoProto.name", ignore=["doc_string"]) == []
    a, b = (shop.message("Order").new(ratio=ratio) for ratio in (100, 101))
    assert pbwalk.diff(a, b, tolerance=0.5) and not pbwalk.diff(a, b, tolerance=1)
    assert not pbwalk.diff(a, b, relative_tolerance=0.01)
    with pytest.raises(TypeError, match="cannot compare"):
        pbwalk.diff(a, model)


def test_diff_compares_summaries_first_if_asked():
    other = SAMPLES / "low_precision.onnx"
    differences = pbwalk.diff(MODEL, other, summary=True)
    assert [differences] == printed("diff", MODEL, other, "--summary")
    assert len(differences) > len(pbwalk.diff(MODEL, other))
    assert (
        pbwalk.diff(pbwalk.load(MODEL), io.BytesIO(other.read_bytes()), summary=True) == differences
    )


def test_a_report_is_bounded_by_max_memory():
    cut = pbwalk.Schema.builtin("onnx").message("ModelProto")
    records = io.BytesIO(b"\x01\x08" * 20000)
    limits = pbwalk.Limits(max_memory=1 << 20)
    with pytest.raises(pbwalk.Error, match=r"Limits\(max_memory=") as error:
        pbwalk.check(records, type=cut, framing="delimited", skip=1, limits=limits)
    assert error.value.status == "limit"


def test_compat_compares_paths_or_schemas(shop, tmp_path):
    (tmp_path / "v2").mkdir()
    revised = SHOP.replace("double ratio", "double share").replace("string card", "int32 card")
    (tmp_path / "v2/shop.proto").write_text(revised)
    paths = "shop.proto", "v2/shop.proto"
    changes = pbwalk.compat(*paths)
    assert [changes] == printed("compat", *paths)
    assert [(each["name"], "wire" in each["breaks"]) for each in changes] == [
        ("shop.Order.card", True),
        ("shop.Order.ratio", False),
    ]
    schemas = shop, pbwalk.Schema.from_source({paths[1]: revised})
    assert pbwalk.compat(*schemas, fail_on=["wire"], breaking_only=True) == changes[:1]
    (tmp_path / "allowed").write_text("shop.Order.card\nshop.Order.gone\n")
    with pytest.warns(UserWarning, match="allowed:2"):
        assert pbwalk.compat(*paths, allow="allowed", breaking_only=True) == changes[1:]
    with pytest.raises(pbwalk.Error, match='not "wires"'):
        pbwalk.compat(*schemas, fail_on="json,wires")
    with pytest.raises(TypeError, match="two paths or two schemas"):
        pbwalk.compat(shop, paths[1])


def test_a_description_agrees_with_protoc(shop):
    compiled = protoc("shop.proto", "--include_source_info", "-o", "/dev/stdout")
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(compiled).file
    places = {tuple(each.path): each for each in file.source_code_info.location}
    order = pbwalk.describe(shop.message("Order"))
    assert order["leading_comment"] == places[4, 1].leading_comments
    assert order["line"] == places[4, 1].span[0] + 1
    assert order["fields"][0]["trailing_comment"] == places[4, 1, 2, 0].trailing_comments
    assert [(each["name"], each["number"], each["json_name"]) for each in order["fields"]] == [
        (each.name, each.number, each.json_name) for each in file.message_type[1].field
    ]
    (method,) = pbwalk.describe("Till", schema=shop)["methods"]
    assert method["leading_comment"] == places[6, 0, 2, 0].leading_comments


def test_a_description_has_options_services_and_reserved_numbers(shop):
    files = pbwalk.describe(schema="shop.proto")
    assert files == pbwalk.describe(shop) == printed("describe", "-s", "shop.proto")
    file = files[-1]
    assert (file["package"], file["options"]) == ("shop", {"java_package": "shop.api"})
    assert file["imports"][0]["import_kind"] == "public"
    assert file["extensions"][0]["extends"] == "google.protobuf.MethodOptions"
    (method,) = file["services"][0]["methods"]
    assert method == pbwalk.describe("Till/Watch", schema=shop)
    assert method["options"] == {"[shop.route]": {"get": "/v1", "ids": [1, 2]}}
    assert (method["request"], method["request_streams"], method["response_streams"]) == (
        "shop.Order",
        False,
        True,
    )
    order = file["messages"][1]
    assert order == pbwalk.describe(shop.message("Order").new())
    assert [each["default"] for each in order["fields"]] == [2**64 - 1, None, None, "", "PAID", 0]
    assert order["oneofs"][0]["fields"] == ["card", "state"]
    assert order["enums"] == [pbwalk.describe(shop.enum("State"))]
    assert order["enums"][0]["values"][1]["options"] == {"deprecated": True}
    ranges = order["reserved_ranges"] + order["extension_ranges"]
    assert [(each["first"], each["last"]) for each in ranges] == [(10, 12), (100, 2**29 - 1)]
    assert order["reserved_names"][0]["name"] == "note"
    with pytest.raises(pbwalk.NotFoundError, match="did you mean"):
        pbwalk.describe("Ordre", schema=shop)


def test_a_symbol_of_a_folder_is_compiled_when_it_is_described(tmp_path):
    for name in "AB":
        source = f'syntax = "proto3"; message {name} {{\n// Of {name}.\nint32 x = 1; }}'
        (tmp_path / f"{name}.proto").write_text(source)
    schema = pbwalk.Schema.load(tmp_path, needed="A")
    assert pbwalk.describe("B.x", schema=schema)["leading_comment"] == " Of B.\n"
