"""Exactly which bytes an edit changes."""

import gzip
import json
import subprocess
from textwrap import dedent

import pytest

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk, run

SCHEMA = ("-s", ROOT / "tests/revise/config.proto", "-t", "c.Node")
ANY = "type.googleapis.com/c.Node"


def edit(format, text, expression, *flags):
    return pbwalk("edit", expression, *SCHEMA, "--from", format, "-o-", *flags, stdin=text)


def sides(change):
    """The text before and after, from one whose lines start with " ", "-" or "+"."""
    lines = [line or " " for line in dedent(change).strip("\n").split("\n")]
    return ["".join(line[1:] + "\n" for line in lines if line[0] != gone) for gone in "+-"]


ONE_LINE = [
    ("text", "n:0x10;name:'a'", '.name = "é\'"', "n:0x10;name:'é\\''"),
    ("text", "n: 8  # Care.", ".n = 0", "n: 0  # Care."),
    ("text", "is_on: t ratio: 1f", ".is_on = false", "is_on: false ratio: 1f"),
    ("text", "mode: 1 middle: SLOW", ".mode = 2 | .middle = 2", "mode: 2 middle: FAST"),
    ("text", 'name: "a" "b" n: - 1', '.name = "c" | .n = 2', 'name: "c" n: 2'),
    ("text", "child < n: 1, left: 2 >", ".child.right = {n: 3}", "child < n: 1, right < n: 3 > >"),
    ("text", "child { n: 1, left: 2 }", "del(.child.left)", "child { n: 1 }"),
    ("text", "child { n: 1, left: 2 }", "del(.child.n)", "child { left: 2 }"),
    ("text", "child { n: 1 }", "del(.child.n)", "child {}"),
    ("text", "dims: [ 1, 0x2, 3 ]", "del(.dims[0])", "dims: [ 0x2, 3 ]"),
    ("text", "dims: [0x3,0x1,0x2]", ".dims |= sort", "dims: [0x1,0x2,0x3]"),
    (
        "text",
        "dims: [1] n: 1 dims: 2",
        ".dims |= [0] + . + [3]",
        "dims: [0, 1] n: 1 dims: 2 dims: 3",
    ),
    ("text", "dims: []", ".dims = [1, 2]", "dims: [1, 2]"),
    ("text", 'left:1 name:"a"n:1', ".right = {}", 'right {} name:"a"n:1'),
    ("text", "77: 1 n: 1 78 { 1: 2 }", "del(unknown_fields[0])", "n: 1 78 { 1: 2 }"),
    ("text", "retired: 1 n: 1 77: 2", ".n = 2", "retired: 1 n: 2 77: 2"),
    ("text", f"any{{[{ANY}]{{n:1 name:'é'}}}}", ".any.n = 2", f"any{{[{ANY}]{{n:2 name:'é'}}}}"),
    (
        "json",
        '{"n":1e0,"name":"\\u00e9"}',
        ".is_on = true",
        '{"n":1e0,"name":"\\u00e9","isOn":true}',
    ),
    ("json", '{"max_size": 1}', ".max_size = 2 | .is_on = true", '{"max_size": 2, "is_on": true}'),
    ("json", '{"dims": ["1"]}', ".dims += [2]", '{"dims": ["1", "2"]}'),
    ("json", '{"dims": [1]}', ".dims += [9007199254740993]", '{"dims": [1, "9007199254740993"]}'),
    ("json", '{"child": null, "n": 0}', ".child.n = 1", '{"child": {"n": 1}, "n": 0}'),
    ("json", '{"span": "1.50s", "boxed": 1}', ".boxed = 0", '{"span": "1.50s", "boxed": 0}'),
    (
        "json",
        '{"data": {"b": [1.0, 2], "a": 0}}',
        ".data.b[1] = null",
        '{"data": {"b": [1.0, null], "a": 0}}',
    ),
    (
        "json",
        f'{{"any": {{"n": 1, "@type": "{ANY}"}}}}',
        "del(.any.n)",
        f'{{"any": {{"@type": "{ANY}"}}}}',
    ),
    ("json", "{}", ".dims = [1, 2]", '{"dims":["1","2"]}'),
    ("yaml", "name: a  # Why.", '.name = "no"', 'name: "no"  # Why.'),
    ("yaml", "name: 'a'", '.name = "it\'s"', "name: 'it''s'"),
    ("yaml", "data: {size: 1}", ".data.size = 1000000", "data: {size: 1000000}"),
    ("yaml", "name:", '.name = "a"', "name: a"),
    ("yaml", "child: {n: 1, name: }", '.child.name = "a"', "child: {n: 1, name: a }"),
    ("yaml", "tags: [ é, b, ]", '.tags += ["c,d"]', 'tags: [ é, b, "c,d", ]'),
    ("yaml", "n: 1", "del(.n)", "{}"),
]


@pytest.mark.parametrize(("format", "before", "expression", "after"), ONE_LINE)
def test_on_one_line(format, before, expression, after):
    assert edit(format, before, expression) == after


# Each is the format and the expression, and then the change.
CHANGES = [
    """
    text del(.name, .child.n)
     # proto-message: c.Node
    -name: "a"  # Its own.
    -           # And more.

     # About all that follows.

     child {
    -  # Its own.
    -  n: 1
    -
       left: 2
     }
    """,
    """
    text del(.items[0])
    -# First.
    -items { n: 1 }  # One.
     # Second.
     items { n: 1 }  # Equal.
    """,
    """
    text .items |= (sort_by(.n) | map(.n += 10))
     n: 1
     items [
    +  # Small.
    +  { n: 11, name: 'a' },  # One.
    +
       # Large.
    -  { n: 2 },
    -
    -  # Small.
    -  { n: 1, name: 'a' }  # One.
    +  { n: 12 }
     ]
    """,
    """
    text .items += [{name: "b", dims: [1, 2], child: {n: 1}}] | .n = 1
     items: {
     \tname: 'a'
     \tdims: [ 3 ]
     }
    +items: {
    +\tname: 'b'
    +\tchild: {
    +\t\tn: 1
    +\t}
    +\tdims: [ 1, 2 ]
    +}
     is_on: true
    +n: 1
    """,
    """
    text .dims |= map(. + 1) | .by_number["1"] = ""
    -dims: 1  # Height.
    -dims: 2  # Width.
    -by_number { key: 1 value: "a" }
    +dims: 2  # Height.
    +dims: 3  # Width.
    +by_number { key: 1 value: "" }
    """,
    """
    text .child.n = 1 | .right.n = 2
    -child {}
    +child {
    +  n: 1
    +}
     right {
       # Nothing yet.
    +  n: 2
     }
    """,
    """
    json del(.tags) | .child.by_name.k = {dims: [1, 2]} | .items[0].n = 1
     {
         "dims": [3, 4],
         "child": {
    -        "is_on": true
    +        "is_on": true,
    +        "by_name": {
    +            "k": {
    +                "dims": [1, 2]
    +            }
    +        }
         },
    -    "items": [],
    -    "tags": ["a"]
    +    "items": [
    +        {
    +            "n": 1
    +        }
    +    ]
     }
    """,
    """
    yaml del(.items[0].name, .child.n) | .items += [{name: "c", tags: ["007"]}]
     items:
    -- name: a  # Its own.
    -  n: 1
    +- n: 1
       # left: 2
    +- name: c
    +  tags:
    +  - "007"
    -child:
    -  n: 1
    +child: {}
    """,
    """
    yaml .items |= reverse | .items[0].name = "one\\ntwo\\n"
     items:
    +  # Second.
    +  - name: |  # Lua.
    +      one
    +      two
       # First.
       - n: 1  # One.
    -  # Second.
    -  - name: >-  # Lua.
    -      old
    """,
    """
    yaml .items[0].n = 5 | del(.items[1].name) | .items[2].left = 1
     child: &base {n: 1, name: a}
     items:
       - <<: *base
    +    "n": 5
       - <<: *base
    +    name: null
    -  - *base
    +  - {"n": 1, name: a, left: 1}
    """,
    """
    yaml (.child, .items[]).n = 2
     child: &base
    -  n: 1
    +  n: 2
     items: [*base, {<<: *base}]
    """,
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("change", CHANGES)
def test_on_several_lines(change, line_end):
    command, lines = dedent(change).strip("\n").split("\n", 1)
    before, after = ("\ufeff" + side.replace("\n", line_end) for side in sides(lines))
    format, expression = command.split(" ", 1)
    assert edit(format, before, expression) == after


def test_an_empty_file_gains_lines():
    assert edit("text", "# Head.", ".child.n = 1") == "# Head.\nchild {\n  n: 1\n}\n"
    assert edit("yaml", "# Head.\n", ".child.left = 1") == "# Head.\nchild:\n  left: 1\n"


@pytest.mark.parametrize("expression", [".child.n = 2", "del(.child)", ".items |= reverse"])
def test_an_edit_that_would_change_the_users_of_an_anchor_is_refused(tmp_path, expression):
    path = tmp_path / "a.yml"
    text = (
        "child: &a {n: 1}\nright: *a\n"
        if "child" in expression
        else "items: [&a {n: 1}, {child: *a}]\n"
    )
    path.write_text(text)
    said = failure("edit", expression, *SCHEMA, path, "--in-place")
    assert f"a.yml:1:{text.index('&') + 1}: " in said and "other users of this anchor" in said
    assert path.read_text() == text


UNKNOWN = [
    (
        "text",
        "n: 1\n# New.\nnew { a: 1 }\nchild { x: 1 n: 1 }\nmodes: [NEXT, SLOW]\n",
        "n: 2\nchild { n: 1 }\nmodes: [FAST]\n",
    ),
    (
        "json",
        '{"n": 1, "child": {"n": 1, "x": [2]}, "modes": ["NEXT", "SLOW"]}',
        '{"n": 2, "child": {"n": 1}, "modes": ["FAST"]}',
    ),
    (
        "yaml",
        "n: 1\nchild:\n  x: !odd 2\n  n: 1\nmodes:\n- NEXT\n- SLOW\n",
        "n: 2\nchild:\n  n: 1\nmodes:\n- FAST\n",
    ),
]


@pytest.mark.parametrize(("format", "before", "pruned"), UNKNOWN)
def test_unknown_keys_are_kept_or_deleted(format, before, pruned):
    command = ["edit", '.n = 2 | .modes[0] = "FAST"', *SCHEMA, "--from", format, "-o-"]
    assert "has no field" in failure(*command, stdin=before)
    kept = run(*command, "--keep-unknown", stdin=before)
    assert kept.stdout.decode() == before.replace("1", "2", 1).replace("SLOW", "FAST")
    assert not kept.stderr
    deleted = run(*command, "--ignore-unknown", stdin=before)
    assert deleted.stdout.decode() == pruned and b"deletes what" in deleted.stderr


def test_a_value_that_the_schema_lacks_outlasts_its_list():
    assert edit("yaml", "modes: [SLOW, NEXT]", ".modes = []", "--keep-unknown") == "modes: [NEXT]"


def test_a_kept_value_may_stand_in_the_way():
    command = ["edit", ".left = 1", *SCHEMA, "--from=text", "-o-", "--keep-unknown"]
    assert "conflicts with a value" in failure(*command, stdin="middle: NEXT")
    assert "does not go with --drop-comments" in failure(*command, "--drop-comments")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pbtxt", "size: 8  # Care.\nport [ { at: 0x10 } ]\n"),
        ("a.json", '{"size": 8,\n "big": 9007199254740993}'),
        ("a.yaml", "size: 8  # Care.\nmode: 0644\n"),
    ],
)
def test_no_schema_is_needed(tmp_path, name, text):
    paths = [tmp_path / name, tmp_path / f"other_{name}"]
    for path in paths:
        path.write_text(text)
    pbwalk("edit", ".size *= 2", "--no-schema", "--in-place", *paths)
    assert [path.read_text() for path in paths] == [text.replace("8", "16")] * 2


@pytest.mark.parametrize(
    ("format", "text", "place"),
    [
        ("json", '{"n": 1,\n "id": -9007199254740993, "more": 9007199254740995}', ":2:8:"),
        ("json", '{"n": 1}\n\n{"n": 1, "id": [18446744073709551617]}\n', ":3:17:"),
        ("yaml", "n: 1\nid: 0x20000000000001\n", ":2:5:"),
    ],
)
def test_an_integer_that_a_double_may_round_is_reported(format, text, place):
    flags = ["--no-schema", "--from", format]
    for command in ["query", ".id"], ["convert", "--to=json"], ["edit", ".n = 2", "-o-"]:
        result = run(*command, *flags, stdin=text)
        assert result.returncode == 0
        assert result.stderr.count(b"above 2^53") == 1 and place in result.stderr.decode()
    assert result.stdout.decode() == text.replace(": 1", ": 2")


def test_rounding_is_reported_once_for_a_long_stream():
    text = '{"id": 9007199254740993}\n' * 30_000
    result = run("query", "--no-schema", "--from=json", ".id | empty", stdin=text)
    assert result.stderr.count(b"above 2^53") == 1 and b":1:8:" in result.stderr


def test_numbers_that_a_double_is_meant_for_are_not_reported():
    text = '{"a": 9007199254740992, "b": 1e30, "c": 0.12345678901234567, "d": "9007199254740993"}'
    result = run("edit", "--no-schema", ".e = 1e20 | .f = .a", "-o-", stdin=text)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("number", [2**53 + 1, 2**60, 2**64 + 1])
def test_assigning_an_integer_that_a_double_may_round_is_reported(number):
    errors = run("edit", "--no-schema", f".n = {number}", "-o-", stdin='{"n": 1}').stderr
    assert b"would round" in errors or b"other digits" in errors


@pytest.mark.parametrize(
    "text",
    [
        '\n{"n": 1}\n\n \t\n{"n": 3}\n\n{"n": 1}\n' + "\n" * 20,
        '\ufeff\r\n{"n": 1}\r\n\r\n{"n": 1}\r\n ',
        '{"n": 1}\r{"n": 1}\r\r',
        '{"n": 1}\n\n{"n": 1}',
        '{"n": 1}\n\n' * 40_000,
        '[{"n": 1}, {"n": 1}' + " " * 20 + "]\n\n",
    ],
    ids=["blanks", "crlf", "cr", "open_end", "parts", "array"],
)
def test_what_lies_between_records_is_kept(text):
    framing = "--framing=" + ("array" if text[0] == "[" else "lines")
    assert edit("json", text, "(.n | select(. == 1)) = 2", framing) == text.replace("1", "2")


def test_blank_lines_are_in_no_diff_and_go_with_a_dropped_record():
    text = '{"n": 1}\n\n{"n": 2}\n\n{"n": 3}\n'
    assert edit("json", text, "select(.n != 2)") == '{"n": 1}\n\n{"n": 3}\n'
    diff = pbwalk("edit", "(.n | select(. == 2)) = 4", *SCHEMA, "--diff", stdin=text)
    assert diff.endswith(' {"n": 1}\n \n-{"n": 2}\n+{"n": 4}\n \n {"n": 3}\n')


def test_with_no_schema_text_takes_no_new_field():
    command = ["edit", ".batching.delay = 1", "--no-schema", "-o-"]
    assert "needs the real schema" in failure(*command, stdin="size: 8\nbatching { size: 4 }\n")


def test_with_no_schema_an_enum_takes_a_new_value():
    edited = pbwalk("edit", '.kind = "CPU"', "--no-schema", "-o-", stdin="kind: GPU  # Fast.\n")
    assert edited == "kind: CPU  # Fast.\n"


def test_an_item_of_an_array_keeps_its_margin():
    text = json.dumps([{"n": 1}], indent=2)
    assert edit("json", text, ".child.n = 2") == json.dumps([{"n": 1, "child": {"n": 2}}], indent=2)


def test_dropping_comments_prints_the_whole_file_anew():
    text = "# Head.\nname: 'é'  # Lost.\nn: 0x1\n"
    assert edit("text", text, ".n = 2", "--drop-comments") == '# Head.\nn: 2\nname: "\\303\\251"\n'
    assert edit("yaml", text, ".n = 2", "--drop-comments") == '# Head.\n"n": 2\nname: é\n'
    assert edit("json", '{"name": "\\u00e9"}', ".n = 2", "--drop-comments") == '{"n":2,"name":"é"}'


def test_each_document_is_edited_on_its_own():
    text = "# Head.\n---\nn: 1\n---\n# Empty.\n---  # Two.\nn: 2\n...\n---\nn: 3\n---\n"
    assert edit("yaml", text, "select(.n == 2).n = 5") == text.replace("2", "5")
    assert edit("yaml", text, "select(.n != 2)") == "# Head.\n---\nn: 1\n---\nn: 3\n---\n"


@pytest.mark.parametrize("ending", ["\n", ""])
@pytest.mark.parametrize(
    "expression",
    [
        ".dims[0] = 50",
        ".dims[-1] = 50",
        "(.dims[9, 16, 24]) += 50",
        ".dims += [50]",
        "del(.dims[3:6])",
        "{}",
    ],
)
def test_the_diff_is_that_of_diff(tmp_path, expression, ending):
    before = "\n".join(f"dims: {i}" for i in range(30)) + ending
    (tmp_path / "a.txtpb").write_text(before)
    (tmp_path / "b.txtpb").write_text(edit("text", before, expression))
    oracle = ["diff", "-u", "--label=a.txtpb", "--label=a.txtpb", "a.txtpb", "b.txtpb"]
    expected = subprocess.run(oracle, capture_output=True, cwd=tmp_path).stdout.decode()
    assert pbwalk("edit", expression, *SCHEMA, "a.txtpb", "--diff", "-i", cwd=tmp_path) == expected
    assert (tmp_path / "a.txtpb").read_text() == before


def test_a_diff_takes_several_files_and_any_format(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b'{"n":1}\n{"n":2}\n'))
    (tmp_path / "b c.yaml").write_text("n: 2\n")
    (tmp_path / "same.yaml").write_text("n: 1\n")
    names = sorted(path.name for path in tmp_path.iterdir())
    result = run("edit", ".n = 1", *SCHEMA, "--diff", *names, cwd=tmp_path)
    assert result.stdout.decode() == (
        '--- a.jsonl.gz\n+++ a.jsonl.gz\n@@ -1,2 +1,2 @@\n {"n":1}\n-{"n":2}\n+{"n":1}\n'
        '--- "b c.yaml"\n+++ "b c.yaml"\n@@ -1 +1 @@\n-n: 2\n+n: 1\n'
    )
    assert b"same.yaml: the edit changed nothing" in result.stderr
    shown = pbwalk("edit", '.graph.name = "né"', SAMPLES / "control_flow.onnx", "--diff")
    assert [line for line in shown.splitlines()[2:] if line[0] == "+"] == ['+  name: "né"']
    assert "leave out -o" in failure("edit", ".", "--diff", "-o", "x", *names, cwd=tmp_path)
