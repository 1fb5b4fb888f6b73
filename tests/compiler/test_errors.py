"""What the compiler says about a faulty schema."""

import re
from pathlib import Path

import pytest

from tests.support.cli import failure

INVALID = Path(__file__).parent / "invalid"
# The line of protoc's first error, or 0 where it gives none.
EXPECTED = [row.split("\t") for row in (INVALID / "EXPECTED.tsv").read_text().splitlines()[1:]]


@pytest.mark.parametrize(("name", "line"), EXPECTED)
def test_fails_on_the_line_that_protoc_names(name, line):
    first, source, caret = failure("compile", name, cwd=INVALID).splitlines()[:3]
    position = re.match(rf"{name}:(\d+):(\d+): ", first)
    assert position
    assert line in ("0", position[1])
    assert source[2:] == (INVALID / name).read_text().split("\n")[int(position[1]) - 1]
    assert caret == " " * (int(position[2]) + 1) + "^"


def errors(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.proto").write_text(f'syntax = "proto3";\n{text}')
    report = failure("compile", "a.proto", cwd=folder)
    return [line for line in report.splitlines() if not line.startswith(" ")]


def test_several_syntax_errors(tmp_path):
    assert errors(tmp_path, a="message A {\n  int32 a 1;\n  int32 b = x;\n}\nmesage B {}") == [
        'a.proto:3:11: expected "=" and the field\'s number, found "1"',
        'a.proto:4:13: expected the field\'s number, found "x"',
        'a.proto:6:1: expected a definition, found "mesage"; did you mean "message"?',
    ]


def test_points_at_the_other_definition(tmp_path):
    assert errors(tmp_path, a='import "b.proto";\nenum A { X = 0; }', b="message A {}") == [
        'a.proto:3:6: "A" is already defined, as a message',
        "b.proto:2:9: note: first defined here",
    ]


def test_names_the_missing_import_and_the_nearest_type(tmp_path):
    text = 'import "b.proto";\nmessage Order { C c = 1; Ordre o = 2; google.protobuf.Any a = 3; }'
    assert errors(tmp_path, a=text, b='import "c.proto";', c="message C {}") == [
        'a.proto:3:17: "C" is not imported; add: import "c.proto";',
        "c.proto:2:9: note: it is defined here",
        'a.proto:3:26: the type "Ordre" is not defined; did you mean "Order"?',
        'a.proto:3:39: "google.protobuf.Any" is not imported; add: import '
        '"google/protobuf/any.proto";',
    ]


def test_shows_an_import_cycle(tmp_path):
    assert errors(
        tmp_path, a='import "b.proto";', b='import "c.proto";', c='import "a.proto";'
    ) == ["a.proto:2:1: the file imports itself: a.proto -> b.proto -> c.proto -> a.proto"]


def test_an_import_cannot_leave_its_root(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "b.proto").write_text("")
    assert "cannot find the import" in errors(tmp_path / "inner", a='import "../b.proto";')[0]


def test_stops_after_twenty(tmp_path):
    report = errors(tmp_path, a="message A { " + "int32 a 1;" * 1000 + "}")
    assert report[20:] == ["note: stopped after 20 errors"]


def test_names_a_wide_encoding(tmp_path):
    (tmp_path / "a.proto").write_text("message A {}", encoding="utf-16")
    assert "UTF-16" in failure("compile", "a.proto", cwd=tmp_path)
