"""With no schema, an expression sees JSON and YAML as they are written."""

import json

import pytest

from tests.support.cli import pbwalk, run

DOCUMENT = {"a": {"b": [1, {"c": 2}]}, "fields": {"x": 1}, "z": False}
YAML = "z: 0x1  # Last.\nfields:\n  x: 1\nlist:\n  - {b: 2, a: '1'}\n"


@pytest.mark.parametrize(
    ("expression", "flags", "expected"),
    [
        (".", [], DOCUMENT),
        ("keys", [], ["a", "fields", "z"]),
        ("length", [], 3),
        (".fields", [], {"x": 1}),
        (".a.b[1]", [], {"c": 2}),
        ("[.[]]", [], list(DOCUMENT.values())),
        ("[.. | numbers]", [], [1, 2, 1]),
        ("select(.z == false) | .a = 1", [], DOCUMENT | {"a": 1}),
        ("[inputs | keys]", ["-n"], [["a", "fields", "z"]]),
        (".[0]", ["--slurp"], DOCUMENT),
    ],
)
def test_a_query_sees_no_struct(expression, flags, expected):
    printed = pbwalk("query", "--no-schema", *flags, expression, stdin=json.dumps(DOCUMENT))
    assert json.loads(printed) == expected


def test_several_files_are_seen_so_too(tmp_path):
    (tmp_path / "a.json").write_text('{"a": 1}')
    (tmp_path / "b.yaml").write_text("b: 1\n")
    printed = pbwalk("query", "--no-schema", "-c", "keys", *sorted(tmp_path.iterdir()))
    assert printed == '["a"]\n["b"]\n'


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("del(.fields)", YAML.replace("fields:\n  x: 1\n", "")),
        (".z = 2 | .fields.x += 1", YAML.replace("0x1", "2").replace("x: 1", "x: 2")),
        ("{fields}", "fields:\n  x: 1\n"),
        ('with_entries(select(.key != "z"))', YAML.split("\n", 1)[1]),
        ("(.. | select(. == 2)) = 3", YAML.replace("2", "3")),
    ],
)
def test_an_edit_sees_no_struct(expression, expected):
    assert pbwalk("edit", "--no-schema", "--from=yaml", expression, "-o-", stdin=YAML) == expected


def test_merged_keys_whose_values_stay_are_not_written_out():
    text = "base: &b\n  z: {y: 1, x: 2}\n  a: 1\nuser:\n  <<: *b\n"
    edited = pbwalk(
        "edit", "--no-schema", "--from=yaml", "walk(.) | .user.a = 2", "-o-", stdin=text
    )
    assert edited == text + "  a: 2\n"


@pytest.mark.parametrize("records", [1, 2])
def test_there_is_a_summary(records):
    assert "fields" in pbwalk("summary", "--no-schema", stdin='{"a": 1}\n' * records)


def test_an_edit_of_the_whole_may_match_nothing():
    result = run("edit", "--no-schema", "--from=yaml", "(.. | nulls) = 1", "-o-", stdin=YAML)
    assert result.stdout.decode() == YAML and b"matched nothing" in result.stderr
