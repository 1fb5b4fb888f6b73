"""pbwalk compat, against the WIRE and WIRE_JSON rules of `buf breaking`."""

import itertools
import json
import subprocess

import pytest

from tests.compiler.generator import SCALARS
from tests.support.cli import failure, pbwalk, run

A = "optional int32 a = 1;"
E = "enum E { X = 0; Y = 1; }"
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
    any_note = "an Any that holds it will not be recognised"
    assert pbwalk("compat", "old.proto", "new.proto", cwd=revisions, status=1).splitlines() == [
        "retyped field Order.line: Line to Item [safe]",
        "renamed field Order.note: now remark [breaks json, text]",
        "retyped field Order.id: int32 to int64 [breaks json]",
        "added enum value Kind.LOAN: number 2 [safe]",
        f"renamed message Line: now Item; {any_note} [safe]",
        "added field Item.price: number 2 [safe]",
        f"renamed message Top: now Peak; {any_note} [safe]",
        "removed message Gone [safe]",
    ]
    pbwalk("compat", "old.proto", "new.proto", "--fail-on", "wire", cwd=revisions, status=0)


def test_a_descriptor_set_equals_its_source(revisions):
    pbwalk("compile", "old.proto", "-o", "old.pb", cwd=revisions)
    assert changes("old.pb", "old.proto", cwd=revisions) == []


def test_a_folder_without_schemas(tmp_path):
    assert "has no .proto files" in failure("compat", tmp_path, tmp_path)
