"""Hints alone make a tensor of an invented message."""

import json

import pytest

from tests.support.cli import failure, pbwalk

SCHEMA = """
syntax = "proto3";
message Grid {
  enum Cell { NONE = 0; HALF = 1; NIBBLE = 2; }
  message Extent { uint32 side = 1; }
  Cell cell = 1;
  repeated Extent extent = 2;
  bytes blob = 3;
  repeated uint32 words = 4;
  repeated double reals = 5;
  string file = 6;
  uint64 start = 7;
  map<string, string> place = 8;
  int32 code = 9;
}
"""
TYPED = 'type_field: "cell" shape_path: "extent.side" '
HALF = 'element { name: "HALF" type: FLOAT16 field: "words" }'


def query(folder, layout, text):
    (folder / "grid.proto").write_text(SCHEMA)
    (folder / "h.txtpb").write_text(
        f'format_version: 1 type {{ name: "Grid" tensor {{ {layout} }} }}'
    )
    (folder / "g.txtpb").write_text(text)
    (folder / "cells.bin").write_bytes(b"\xff\x00\x3c")
    options = ["-s", folder / "grid.proto", "--hints", folder / "h.txtpb", "-t", "Grid"]
    return ["query", "elements", folder / "g.txtpb", *options]


@pytest.mark.parametrize(
    ("layout", "text", "expected"),
    [
        (TYPED + HALF, "cell: HALF extent { side: 2 } words: [15360, 49152]", [1, -2]),
        (TYPED + HALF, "cell: HALF extent {}", []),
        ('element { type: FLOAT64 field: "reals" }', "reals: [1, 2, 3]", [1, 2, 3]),
        ('raw_field: "blob" element { type: INT16 }', 'blob: "\\xff\\xff\\2\\0"', [-1, 2]),
        (
            TYPED
            + 'packs_narrow_elements: true element { name: "NIBBLE" type: INT4 field: "blob" }',
            'cell: NIBBLE extent { side: 3 } blob: "\\xf1\\x08"',
            [1, -1, -8],
        ),
        (
            TYPED + HALF + 'external { location: "file" offset: "start" }',
            'cell: HALF file: "cells.bin" start: 1',
            [1],
        ),
        (
            TYPED + HALF + 'external { entries_field: "place" location: "in" offset: "at" }',
            'cell: HALF place { key: "in" value: "cells.bin" } place { key: "at" value: "1" }',
            [1],
        ),
    ],
)
def test_a_layout_decodes(tmp_path, layout, text, expected):
    assert json.loads(pbwalk(*query(tmp_path, layout, text))) == expected


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ('type_field: "cel"' + HALF, 'no field "cel"; did you mean "cell"?'),
        ('type_field: "blob"' + HALF, '"blob" must be an enum or an integer'),
        ('type_field: "code"' + HALF, '"HALF" needs a number'),
        ('shape_path: "extent"' + HALF, '"extent" must be an integer'),
        ('shape_path: "extent."' + HALF, "is not a path"),
        (TYPED + HALF.replace("HALF", "HALT"), 'did you mean "HALF"?'),
        (TYPED + HALF.replace("words", "reals"), "cannot hold elements of type float16"),
        (TYPED + HALF + HALF, "one number selects both"),
        (TYPED + 'element { name: "HALF" }', "needs a type"),
        (TYPED, "at least one element"),
        (TYPED + HALF + 'external { offset: "start" }', "needs a location"),
        (TYPED + HALF + 'external { entries_field: "extent" location: "a" }', "keys and values"),
    ],
)
def test_a_layout_that_does_not_fit_says_why(tmp_path, layout, message):
    assert message in failure(*query(tmp_path, layout, ""))
