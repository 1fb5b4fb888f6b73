"""Each kind of nesting: 100,000 levels meet the limit, and what is within it fits a small stack."""

import pytest

from tests.safety.capped import CRATE, PLAIN_CRATE, assert_met, capped, head, meets, succeeds

TOO_DEEP = 100_000
URL = b"type.googleapis.com/"


def nested(levels, *steps):
    """Bytes that repeat `steps`, outermost first. Each is a field number and what precedes it."""
    parts, size = [b"\x0a\x01x"], 3
    for level in reversed(range(levels)):
        number, before = steps[level % len(steps)]
        parts.append(before + head(number, size))
        size += len(parts[-1])
    return b"".join(reversed(parts))


def url(name):
    return head(1, len(URL + name)) + URL + name


def even(levels):
    return levels - levels % 2


WIRE = {
    "messages": lambda n: nested(n, (7, b"")),
    "lists": lambda n: nested(n, (8, b"")),
    "maps": lambda n: nested(even(n), (9, b""), (2, b"\x0a\x01k")),
    "extensions": lambda n: nested(n, (100, b"")),
    "groups": lambda n: groups(n // 2),
    "unknown_groups": lambda n: b"\xfb\x03" * n + b"\xfc\x03" * n,
}
# These lie inside bytes, which a command need not enter.
HIDDEN = {
    "unknown_fields": lambda n: nested(n, (63, b"")),
    "any": lambda n: nested(even(n), (18, b""), (2, url(b"yard.Crate"))),
    "hinted_bytes": lambda n: nested(n, (15, b"")),
}


def groups(pairs):
    starts, size = [], 0
    for _ in range(pairs):
        starts.append(b"\x6b" + head(14, size))
        size += len(starts[-1]) + 1
    return b"".join(reversed(starts)) + b"\x6c" * pairs


def any_in_any(levels):
    inner = nested(levels - 2, (2, url(b"google.protobuf.Any")))[:-3] + b"\x18\x81\x00"
    return head(18, len(inner)) + inner


HIDDEN["any_in_any"] = any_in_any

COMMANDS = {
    "check": ["check", *PLAIN_CRATE],
    "json": ["convert", "--to", "json", *PLAIN_CRATE],
    "text": ["convert", "--to", "text", *PLAIN_CRATE],
    "show": ["show", *CRATE],
    "size": ["size", *CRATE],
    "print": ["query", ".", *CRATE],
    "recurse": ["query", "[..] | length", *CRATE],
    "find": ["query", '[find("yard.Label")] | length', *CRATE],
    "compare": ["query", "[., .] | unique | length", *CRATE],
    "edit": ["edit", '(.. | .name? | strings) = "y"', "-o", "edited", *CRATE],
    "diff": ["diff", "other", *CRATE],
}
# The commands that must go all the way down, where that is not all of them.
ENTER = {
    "unknown_groups": ["check", "text"],
    "unknown_fields": [],
    "any": ["json", "show", "print", "recurse", "find", "edit", "diff"],
    "any_in_any": ["json", "show", "print"],
    "hinted_bytes": ["show", "print", "recurse", "find", "edit", "diff"],
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(tmp_path, data):
    """Saves it as "deep", and as "other" with a difference at the bottom."""
    (tmp_path / "deep").write_bytes(data)
    (tmp_path / "other").write_bytes(data.replace(b"\x0a\x01x", b"\x0a\x01y") + b"\x30\x01")


@pytest.mark.parametrize("kind", WIRE | HIDDEN)
def test_wire_bytes_too_deep(kind, tmp_path):
    save(tmp_path, (WIRE | HIDDEN)[kind](TOO_DEEP))
    for name, command in COMMANDS.items():
        print(name)
        result = capped(*command, "--from", "binary", "deep")
        if name in ENTER.get(kind, COMMANDS) or result.returncode not in (0, 1):
            assert_met("--max-depth", result)
    assert capped("raw", "deep").returncode in (0, 2)


@pytest.mark.parametrize("kind", WIRE | HIDDEN)
@pytest.mark.parametrize(("levels", "flags"), [(255, []), (1000, ["--max-depth", 1001])])
def test_wire_bytes_within_the_limit(kind, levels, flags, tmp_path):
    save(tmp_path, (WIRE | HIDDEN)[kind](levels))
    for name, command in COMMANDS.items():
        print(name)
        if (kind, name) == ("lists", "compare"):
            continue  # To a query, each list is a level too.
        succeeds(*command, *flags, "--from", "binary", "deep", status=int(name == "diff"))


def around(opening, closing, middle="", start="", end="", levels_each=1):
    return lambda n: (
        start + opening * (n // levels_each) + middle + closing * (n // levels_each) + end
    )


ANY = '"@type":"type.googleapis.com/'
TEXTS = {
    "json_messages": around('{"inner":', "}", "{}"),
    "json_lists": around('{"parts":[', "]}", "{}"),
    "json_maps": around('{"shelves":{"k":', "}}", "{}", levels_each=2),
    "json_arrays": around("[", "]", "1", '{"free":', "}", levels_each=2),
    "json_objects": around('{"k":', "}", "1", '{"free":', "}", levels_each=3),
    "json_skipped": around("[", "]", "1", '{"absent":', "}"),
    "json_any": around("{" + ANY + 'google.protobuf.Any","value":', "}", "{}", '{"extra":', "}"),
    "json_late_any": around('{"extra":', "," + ANY + 'yard.Crate"}', "{}", '{"extra":', "}", 2),
    "text_messages": around("inner{", "}"),
    "text_lists": around("parts:[<", ">]"),
    "text_any": around("extra{[type.googleapis.com/yard.Crate]{", "}}", levels_each=2),
    "text_skipped": around("absent{", "}"),
    "text_unknown": around("63{", "}"),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_json_and_text(kind):
    flags = ["convert", "--to", "binary", "--from", kind[:4], *PLAIN_CRATE]
    flags += ["--ignore-unknown"] * kind.endswith("skipped")
    meets("--max-depth", *flags, stdin=TEXTS[kind](TOO_DEEP))
    succeeds(*flags, stdin=TEXTS[kind](252))
    succeeds(*flags, "--max-depth", 3010, stdin=TEXTS[kind](3000))


OPTIONS = """syntax = "proto2"; import "google/protobuf/descriptor.proto";
message R { optional R r = 1; optional int32 n = 2; }
extend google.protobuf.FileOptions { optional R r = 5000; }
option (r)"""
SCHEMAS = {
    "option_value": around("{r", "}", "{}", OPTIONS + "=", ";"),
    "option_name": around(".r", "", ".n=1", OPTIONS, ";"),
}


@pytest.mark.parametrize("kind", SCHEMAS)
def test_options(kind, tmp_path):
    (tmp_path / "a.proto").write_text(SCHEMAS[kind](TOO_DEEP))
    meets("--max-depth", "compile", "a.proto", "-o", "out")
    (tmp_path / "a.proto").write_text(SCHEMAS[kind](250))
    succeeds("compile", "a.proto", "-o", "out")
    assert succeeds("describe", "-s", "out", "a.proto").count(b"r") > 250


@pytest.mark.parametrize("opening", ["message M{", "optional group G=1{", "oneof o{group G=1{"])
def test_declarations_nest_as_deep_as_protoc_allows(opening, tmp_path):
    (tmp_path / "a.proto").write_text('syntax = "proto2"; message M{' + opening * TOO_DEEP)
    assert b"31" in succeeds_not("compile", "a.proto", "-o", "out")


def succeeds_not(*arguments):
    result = capped(*arguments)
    assert result.returncode == 2
    return result.stderr


def field(number, payload):
    return head(number, len(payload)) + payload


def test_a_descriptor_set_of_nested_types(tmp_path):
    types = nested(TOO_DEEP, (3, b"\x0a\x01M"))
    (tmp_path / "a.pb").write_bytes(field(1, field(1, b"a.proto") + field(4, types)))
    assert b"31" in succeeds_not("describe", "-s", "a.pb")


@pytest.mark.parametrize("order", [list, reversed])
def test_imports(order, tmp_path):
    def chain(count):
        files = [field(1, b"%d" % i) + field(3, b"%d" % (i - 1)) * (i > 0) for i in range(count)]
        (tmp_path / "a.pb").write_bytes(b"".join(field(1, each) for each in order(files)))
        return "describe", "-s", "a.pb"

    meets("--max-depth", *chain(TOO_DEEP))
    succeeds(*chain(255))


def test_imports_of_source_files(tmp_path):
    for i in range(300):
        text = 'syntax = "proto3";' + f'import public "{i - 1}.proto";' * (i > 0)
        (tmp_path / f"{i}.proto").write_text(text)
    meets("--max-depth", "compile", "299.proto", "-o", "out")
    succeeds("compile", "255.proto", "-o", "out")


def test_a_long_chain_of_types_is_no_nesting(tmp_path):
    types = "".join(f"message M{i} {{ M{i + 1} m = 1; }}" for i in range(20_000))
    (tmp_path / "a.proto").write_text(f'syntax = "proto3"; {types} message M20000 {{}}')
    assert succeeds("query", "-s", "a.proto", "-t", "M0", '[find("M20000")]') == b"[]\n"
    succeeds("compat", "a.proto", "a.proto")


def test_hints(tmp_path):
    (tmp_path / "a.hints").write_text("format_version: 1 " + "63{" * TOO_DEEP + "}" * TOO_DEEP)
    meets("--max-depth", "query", *PLAIN_CRATE, "--hints", "a.hints", ".")


EXPRESSIONS = {
    "parentheses": around("(", ")", "1"),
    "arrays": around("[", "]", "1"),
    "objects": around("{a:", "}", "1"),
    "negations": around("-", "", "1"),
    "sums": around("1+", "", "1"),
    "alternatives": around(".//", "", "1"),
    "steps": around(".a?", ""),
    "indexes": around(".[", "]?", "0"),
    "strings": around('"\\(', ')"', "1"),
    "conditions": around("if 1 then ", " end", "1"),
    "tries": around("try ", "", "1"),
    "calls": around("first(", ")", "1"),
    "definitions": around("def f:", ";f", "1"),
    "patterns": around("[", "]", "$a", ". as ", "|1"),
}


@pytest.mark.parametrize("kind", EXPRESSIONS)
def test_expressions(kind):
    # One argument holds 128 KB at most.
    levels = 120_000 // (len(EXPRESSIONS[kind](2)) - len(EXPRESSIONS[kind](1)))
    meets("--max-depth", "query", "-n", "--", EXPRESSIONS[kind](levels))
    succeeds("query", "-n", "--", EXPRESSIONS[kind](100))


@pytest.mark.parametrize("link", [".|", ". as $a|"])
def test_a_long_pipe_is_no_nesting(link):
    assert succeeds("query", "-n", link * (120_000 // len(link)) + "1") == b"1\n"


@pytest.mark.parametrize(
    "use",
    [".", "tojson", ". == .", "[., .] | sort", "flatten", "contains(.)", "walk(.)"],
)
def test_values_that_a_query_builds(use):
    def built(levels):
        return "query", "-n", f"reduce range({levels}) as $i (1; [.]) | {use}"

    meets("--max-depth", *built(TOO_DEEP))
    succeeds(*built(250))


@pytest.mark.parametrize(
    "expression",
    [
        "def f: 1 + f; f",
        "def f: [f]; f",
        "def f: try (1 + f) catch f; f",
        '"[" * 100000 | fromjson',
        "setpath([range(100000) | 0]; 1)",
        "reduce range(100000) as $i (1; {a: .}) | . * .",
        "reduce range(100000) as $i (1; [.]) | delpaths([[range(99999) | 0]])",
    ],
)
def test_recursion_in_a_query(expression):
    meets("--max-depth", "query", "-n", expression)


def test_an_edit_cannot_write_what_could_not_be_read():
    for expression in [
        "reduce range(100000) as $i (.; .inner = .)",
        ".inner = reduce range(100000) as $i ({}; {inner: .})",
        'setpath([range(100000) | "inner"]; {})',
    ]:
        print(expression)
        meets("--max-depth", "edit", *CRATE, expression, "-o", "out", stdin=b"\x30\x01")
