"""compile warns where protoc does."""

import re
import subprocess

import pytest

from tests.support.cli import run

TWO = 'syntax = "proto2";\n'
LIBRARY = {
    "used.proto": TWO + "package lib; message Used { extensions 1 to 9; }",
    "same.proto": TWO + "package lib; message Same {}",
    "passes.proto": TWO + 'import public "used.proto";',
    "idle.proto": TWO + 'import "same.proto"; message Idle {}',
    "first.proto": TWO + 'import "used.proto"; extend lib.Used { optional int32 first = 1; }',
    "option.proto": TWO + 'import "google/protobuf/descriptor.proto";\n'
    "extend google.protobuf.FileOptions { optional int32 mark = 5000; }",
}
CASES = [
    TWO + 'import "used.proto";',
    TWO + 'import "same.proto";\nimport "used.proto";\nmessage M { optional lib.Used u = 1; }',
    TWO + 'import public "used.proto";',
    TWO + 'import weak "used.proto";',
    TWO + 'import "passes.proto";',
    TWO + 'import "idle.proto";\nmessage M { optional Idle i = 1; }',
    TWO + 'import "option.proto";',
    TWO + 'import "option.proto";\noption (mark) = 1;',
    TWO + 'import "google/protobuf/descriptor.proto";\noption java_package = "a";',
    TWO + 'import "google/protobuf/descriptor.proto";',
    'edition = "2024";\nimport option "option.proto";',
    'edition = "2024";\nimport option "option.proto";\noption (mark) = 1;',
    TWO + 'import "used.proto";\nimport "first.proto";\nextend lib.Used { optional int32 b = 1; }',
    TWO + "message M {\noptional int32 a_b = 1;\noptional int32 aB = 2; }",
    TWO + 'message M {\noptional int32 a = 1 [json_name = "b"];\noptional int32 b = 2; }',
    TWO + "enum E { option deprecated_legacy_json_field_conflicts = true;\nE_A = 0;\nA = 1; }",
    TWO + 'message M {\nreserved "a b", "c"; }',
    'edition = "2023";\nimport "google/protobuf/cpp_features.proto";\n'
    "option features.(pb.cpp).legacy_closed_enum = true;",
    "message lower { optional int32 Upper = 1; }",
]


def lines(stderr):
    warnings = [line for line in stderr.decode().splitlines() if "warning:" in line]
    return len(warnings), {found for line in warnings for found in re.findall(r"o:(\d+):", line)}


@pytest.mark.parametrize("source", CASES)
def test_the_same_warnings_as_protoc(tmp_path, source):
    for name, text in (LIBRARY | {"a.proto": source}).items():
        (tmp_path / name).write_text(text)
    command = ["a.proto", "-oa.pb", "--fatal_warnings"]
    ours = run("compile", *command, cwd=tmp_path)
    assert (tmp_path / "a.pb").exists() == (ours.returncode == 0)
    theirs = subprocess.run(["protoc", *command], cwd=tmp_path, capture_output=True)
    assert bool(ours.returncode) == bool(theirs.returncode), (ours.stderr, theirs.stderr)
    assert lines(ours.stderr)[1] >= lines(theirs.stderr)[1], (ours.stderr, theirs.stderr)
    lenient = run("compile", *command[:2], cwd=tmp_path)
    assert lenient.returncode == 0 and lines(lenient.stderr) == lines(ours.stderr)
    assert not run("describe", "-s", "a.proto", cwd=tmp_path).stderr or "first" in source


def test_a_root_that_does_not_exist(tmp_path):
    (tmp_path / "a.proto").write_text(TWO)
    result = run("compile", "-I.", "-Inowhere", "a.proto", "-oa.pb", cwd=tmp_path)
    assert result.returncode == 0 and b"nowhere: this import root does not exist" in result.stderr
    assert b"does not exist" in run("compile", "-Inowhere", "b.proto", "-ob", cwd=tmp_path).stderr
