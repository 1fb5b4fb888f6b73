"""pbwalk compat, against the WIRE and WIRE_JSON rules of `buf breaking`."""

import itertools
import json
import subprocess

import pytest

from tests.compiler.generator import SCALARS
from tests.support.cli import failure, pbwalk, run

A = "optional int32 a = 1;"
E = "enum E { X = 0; Y = 1; }"
ONE = "oneof o { int32 a = 1; int32 b = 2; }"
TWO = "oneof p { int32 a = 1; } oneof o { int32 b = 2; }"


def service(*methods):
    return "} message N {} service S {" + "".join(f"rpc {each};" for each in methods)


F = "F(M) returns (M)"
# The body of a message in two revisions.
CASES = [
    (A, A),
    (A, A + "optional int32 b = 2;"),
    (A, A + "required int32 b = 2;"),
    (A, ""),
    (A, "reserved 1;"),
    (A, 'reserved "a";'),
    (A, 'reserved 1; reserved "a";'),
    ("required int32 a = 1;", 'reserved 1; reserved "a";'),
    ("reserved 1;", A),
    ("reserved 1 to 5;", "reserved 1 to 2, 3 to 9;"),
    (A, "optional int32 b = 1;"),
    (A, "optional int32 a = 2;"),
    (A, 'optional int32 a = 1 [json_name = "b"];'),
    (A, "repeated int32 a = 1;"),
    (A, "required int32 a = 1;"),
    (A, "oneof o { int32 a = 1; }"),
    (A, "optional int32 a = 1 [default = 2];"),
    (A, "optional int32 a = 1 [default = 0];"),
    ("optional int32 a = 1 [default = 2];", "optional uint32 a = 1 [default = 2];"),
    ("optional int32 a = 1 [default = 2];", "optional uint32 a = 1 [default = 3];"),
    ('optional string a = 1 [default = "x"];', "optional bytes a = 1;"),
    ("optional float a = 1 [default = nan];", "optional float a = 1 [default = nan];"),
    (ONE, TWO),
    (TWO, ONE),
    ("", service(F)),
    (service(F), service(F, "G(M) returns (N)")),
    (service(F), service("F(stream M) returns (M)")),
    (service("F(M) returns (stream M)"), service(F)),
    (A + service(F), A + service("F(N) returns (M)")),
    (A + service(F), A + service("F(M) returns (N)")),
    ("repeated int32 a = 1;", "repeated int32 a = 1 [packed = true];"),
    ("map<int32, string> a = 1;", "map<int64, string> a = 1;"),
    ("map<int32, string> a = 1;", "map<int32, double> a = 1;"),
    ("optional group G = 1 {}", "optional G g = 1; message G {}"),
    (f"message B {{ {A} }}", ""),
    (E, ""),
    (E, "enum E { X = 0; Y = 1; Z = 2; }"),
    (E, "enum E { X = 0; }"),
    (E, "enum E { X = 0; reserved 1; }"),
    (E, 'enum E { X = 0; reserved 1; reserved "Y"; }'),
    (E, "enum E { X = 0; Z = 1; }"),
    (E, "enum E { X = 0; Y = 2; }"),
    (E, "enum E { X = 0; W = 1; Y = 2; }"),
    (E, "enum E { X = 0; Y = 1; Z = 1; option allow_alias = true; }"),
    *(
        (f"optional {old} a = 1;", f"optional {new} a = 1;")
        for old, new in itertools.permutations(SCALARS, 2)
    ),
]
# buf goes by names here, and calls each a break of the wire format. The bytes are the same.
FINER = {
    (f"optional E a = 1; {E}", f"{A} {E}"): {"json", "text"},
    ("optional B b = 1; message B {}", "optional C b = 1; message C {}"): set(),
    ("oneof o { int32 a = 1; }", "oneof p { int32 a = 1; }"): set(),
    ('reserved "a";', A): {"json", "text"},
    (service(F), service("F(N) returns (N)")): set(),
}


def changes(*arguments, **options):
    result = run("compat", *arguments, "--to", "json", **options)
    found = json.loads(result.stdout)
    assert result.returncode == any(each["breaks"] for each in found)
    return found


def buf(folder, category):
    """The numbers of the cases that break."""
    (folder / "new/buf.yaml").write_text(
        json.dumps({"version": "v2", "breaking": {"use": [category]}})
    )
    command = ["buf", "breaking", "new", "--against=old", "--error-format=json"]
    result = subprocess.run(command, cwd=folder, capture_output=True)
    assert result.returncode == 100, result.stderr
    return {int(json.loads(line)["path"][4:-6]) for line in result.stdout.splitlines()}


def test_verdicts_equal_bufs(tmp_path, monkeypatch):
    monkeypatch.setenv("BUF_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    cases = CASES + list(FINER)
    for side, folder in enumerate(["old", "new"]):
        (tmp_path / folder).mkdir()
        for number, case in enumerate(cases):
            text = f'syntax = "proto2"; package p{number}; message M {{ {case[side]} }}'
            (tmp_path / folder / f"{number}.proto").write_text(text)
    ours = [set() for _ in cases]
    for change in changes("old", "new", cwd=tmp_path):
        ours[int(change["name"].split(".")[0][1:])].update(change["breaks"])
    wire, wire_json = buf(tmp_path, "WIRE"), buf(tmp_path, "WIRE_JSON")
    assert [
        case
        for number, case in enumerate(CASES)
        if ("wire" in ours[number], bool(ours[number] & {"wire", "json"}))
        != (number in wire, number in wire_json)
    ] == []
    assert ours[len(CASES) :] == list(FINER.values())
    assert wire >= set(range(len(CASES), len(cases)))


@pytest.fixture
def revisions(tmp_path):
    (tmp_path / "old.proto").write_text(
        """syntax = "proto3";
        message Order { Line line = 1; string note = 2; int32 id = 3; Kind kind = 4; }
        message Line { int32 count = 1; }
        message Top { bool flag = 1; }
        message Gone {}
        enum Kind { NONE = 0; GIFT = 1; }"""
    )
    (tmp_path / "new.proto").write_text(
        """syntax = "proto3";
        message Order { Item line = 1; string remark = 2; int64 id = 3; Kind kind = 4; }
        message Item { int32 count = 1; double price = 2; }
        message Peak { bool flag = 1; }
        enum Kind { NONE = 0; GIFT = 1; LOAN = 2; }"""
    )
    return tmp_path


def test_report(revisions):
    any_note = "; outside an Any it is [safe]"
    assert pbwalk("compat", "old.proto", "new.proto", cwd=revisions, status=1).splitlines() == [
        "retyped field Order.line: Line to Item [safe]",
        "renamed field Order.note: now remark [breaks json, text]",
        "retyped field Order.id: int32 to int64 [breaks json]",
        "added enum value Kind.LOAN: number 2 [safe]",
        f"renamed message Line: now Item{any_note}",
        "added field Item.price: number 2 [safe]",
        f"renamed message Top: now Peak{any_note}",
        "removed message Gone [safe]",
    ]
    pbwalk("compat", "old.proto", "new.proto", "--fail-on", "wire", cwd=revisions, status=0)


def report(folder, old, new):
    for name, text in ("old", old), ("new", new):
        (folder / f"{name}.proto").write_text(f'edition = "2023"; {text}')
    found = changes("old.proto", "new.proto", cwd=folder)
    return [" ".join([each["change"], each["name"], *each["breaks"]]) for each in found]


def test_what_callers_lose(tmp_path):
    old = f"message M {{}} service S {{ rpc {F}; }} service T {{}}"
    assert report(tmp_path, old, old.replace("F(", "G(").replace(" T ", " U ")) == [
        "removed S.F wire json text",
        "added S.G",
        "removed T wire json text",
        "added U",
    ]


def test_types_are_followed_into_another_package(tmp_path):
    old = "package shop.v1; message Order { int32 id = 1; string note = 2; }"
    new = "package shop.v2; message Order { string id = 1; }"
    assert report(tmp_path, old, new) == [
        "renamed shop.v1.Order",
        "retyped shop.v1.Order.id wire json text",
        "removed shop.v1.Order.note wire json text",
    ]


def test_unrelated_types_are_not_taken_for_a_rename(tmp_path):
    a, b, c = (f"message {name} {{ string id = 1; }}" for name in "ABC")
    assert report(tmp_path, a, b.replace("string", "int32")) == ["removed A", "added B"]
    assert report(tmp_path, a + b, c) == ["removed A", "removed B", "added C"]


def test_text_names_a_delimited_field_by_its_type(tmp_path):
    old = "message M { G g = 1 [features.message_encoding = DELIMITED]; message G {} }"
    assert "renamed M.g text" in report(tmp_path, old, old.replace("G ", "H "))


def test_null_has_its_own_json(tmp_path):
    new = 'import "google/protobuf/struct.proto"; message M { google.protobuf.NullValue a = 1; }'
    old = "enum E { NULL_VALUE = 0; } message M { E a = 1; }"
    assert "retyped M.a json" in report(tmp_path, old, new)


def test_a_descriptor_set_equals_its_source(revisions):
    pbwalk("compile", "old.proto", "-o", "old.pb", cwd=revisions)
    assert changes("old.pb", "old.proto", cwd=revisions) == []


def test_a_folder_without_schemas(tmp_path):
    assert "has no .proto files" in failure("compat", tmp_path, tmp_path)
