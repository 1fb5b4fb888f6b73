"""Files as editors and other programs save them read the same, or are refused with the cause."""

import pytest

from tests.support.cli import ROOT, failure, pbwalk

HERE = ROOT / "tests/safety"
CRATE = ["-I", HERE, "-s", "yard.proto", "-t", "Crate"]


@pytest.fixture(scope="module")
def clean():
    """The four kinds of text. Those that can start with a comment do."""
    return {
        "a.proto": (HERE / "yard.proto").read_text(),
        "a.hints": "# café\n" + (HERE / "yard.hints").read_text(),
        "a.txtpb": "# café\n" + (HERE / "crate.txtpb").read_text(),
        "a.json": pbwalk("convert", *CRATE, HERE / "crate.txtpb", "--to", "json", "--indent", 2),
    }


def save(folder, files, rename=str):
    """The arguments that read all four."""
    for name, data in files.items():
        (folder / rename(name)).write_bytes(data.encode() if isinstance(data, str) else data)
    schema, hints, text, json = (folder / rename(name) for name in files)
    return "query", "-s", schema, "--hints", hints, "-t", "Crate", ".", text, json


SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "mixed_line_ends": lambda text: text.replace("\n", "\r\n", 5),
    "byte_order_mark": lambda text: "\ufeff" + text,
    "blank_lines": lambda text: "\n \n" + text.replace("\n", " \t\n\n"),
    "no_final_newline": str.rstrip,
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_changes_nothing(form, clean, tmp_path):
    right = pbwalk(*save(tmp_path, clean))
    assert right.count('"sealed":{"name":"secret"}') == 2
    files = {name: SAME[form](text) for name, text in clean.items()}
    assert pbwalk(*save(tmp_path, files, str.upper)) == right


@pytest.mark.parametrize("name", ["a.proto", "a.hints", "a.txtpb", "a.json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings_are_named(name, encoding, clean, tmp_path):
    message = failure(*save(tmp_path, clean | {name: clean[name].encode(encoding)}))
    assert f"{name}: the text is {encoding[:6].upper()}; save it as UTF-8" in message


@pytest.mark.parametrize("name", ["a.proto", "a.hints", "a.txtpb"])
def test_a_comment_does_not_swallow_lines_that_end_in_cr(name, clean, tmp_path):
    message = failure(*save(tmp_path, clean | {name: clean[name].replace("\n", "\r")}))
    assert f"{name}:1:1: the lines end in CR alone" in message


def test_cr_is_white_space_where_there_is_no_comment():
    flags = ["query", *CRATE, "--from", "text", ".name"]
    assert pbwalk(*flags, stdin='shade: 1\rname: "x" # last\r') == '"x"\n'
    assert "CR alone" in failure("query", "-n", "1 # one\r+ 1")


@pytest.mark.parametrize(
    ("format_", "text", "cause"),
    [
        ("json", '{"weight": NaN}', "only in quotes"),
        ("json", '{"weight": -Infinity}', "only in quotes"),
        ("json", '{"name": "x",\n}', "no comma before it"),
        ("json", '{"counts": [1, ]}', "no comma before it"),
        ("json", '// made by hand\n{"name": "x"}', "JSON has no comments"),
        ("json", "{“name”: 1}", "U+201C"),
        ("text", '// made by hand\nname: "x"', 'a comment starts with "#"'),
        ("text", 'name:\u00a0"x"', "U+00A0"),
    ],
)
def test_near_misses_are_named(format_, text, cause):
    assert cause in failure("query", *CRATE, "--from", format_, ".", stdin=text)
