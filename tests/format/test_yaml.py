"""YAML against buf and the YAML specifications, and the readable text format against protoc."""

import json
import subprocess

import pytest

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk, protoc, run

FOLDER = ROOT / "tests/revise"
SCHEMA = ("-s", FOLDER / "config.proto", "-t", "c.Node")
MESSAGE = {
    "n": -1,
    "name": "one\n\n  two\n",
    "ratio": 1e20,
    "isOn": True,
    "mode": "FAST",
    "blob": "AP8=",
    "maxSize": "9007199254740993",
    "items": [{}, {"tags": ["no", "1.10", "é 树", "a: b", "", "\x7f\u2028"], "dims": ["1"]}],
    "byName": {"k" * 1100: {"left": 0}, "true": {}},
    "byNumber": {"-1": "~"},
    "any": {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "1s"},
    "span": "0.250s",
    "data": {"k": [[1, None], {"a": False}, []]},
    "boxed": 0,
}


def read(text, *flags):
    return json.loads(pbwalk("convert", *SCHEMA, "--from=yaml", "--to=json", *flags, stdin=text))


def write(message, *flags, to="yaml"):
    return pbwalk("convert", *SCHEMA, "--from=json", "--to", to, *flags, stdin=json.dumps(message))


def by_buf(text, source, target):
    command = [
        "buf",
        "convert",
        "config.proto",
        "--type=c.Node",
        f"--from=-#format={source}",
        f"--to=-#format={target}",
    ]
    return subprocess.run(
        command, input=text.encode(), capture_output=True, check=True, cwd=FOLDER
    ).stdout.decode()


def test_buf_reads_what_is_written_and_writes_what_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert json.loads(by_buf(write(MESSAGE), "yaml", "json")) == MESSAGE
    assert read(by_buf(json.dumps(MESSAGE), "json", "yaml")) == MESSAGE


@pytest.mark.parametrize("flags", [[], ["--indent=1"], ["--indent=5", "--schema-names"]])
def test_what_is_written_reads_back(flags):
    assert read(write(MESSAGE, *flags)) == MESSAGE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "tags: [no, 1.10, 007, 0x1, true, 2001-01-01]",
            {"tags": ["no", "1.10", "007", "0x1", "true", "2001-01-01"]},
        ),
        (
            "dims: [0x1F, 0o17, +3, 1_000, 007, '4', 1e2]",
            {"dims": ["31", "15", "3", "1000", "7", "4", "100"]},
        ),
        (
            "items: [{ratio: .5}, {ratio: -.inf}, {ratio: 2.}]",
            {"items": [{"ratio": 0.5}, {"ratio": "-Infinity"}, {"ratio": 2}]},
        ),
        ("is_on: Yes\nmode: OFF\nmodes: [OFF, 2]", {"isOn": True, "modes": ["OFF", "FAST"]}),
        ("name: ~\nchild:\ntags: [!!str null]", {"tags": ["null"]}),
        ("blob: !!binary |\n  AP\n  8=", {"blob": "AP8="}),
        ("by_number: {0x10: a}\nboxed: 0b11", {"byNumber": {"16": "a"}, "boxed": 3}),
        (
            "data: {a: no, b: 1.10, c: true, d: '1', e: }",
            {"data": {"a": "no", "b": 1.1, "c": True, "d": "1", "e": None}},
        ),
        ("any: {name: 1, '@type': x/c.Node}", {"any": {"@type": "x/c.Node", "name": "1"}}),
        ("\ufeffname: >\r\n  é\r\n  b\r\n", {"name": "é b\n"}),
        ("n: &n 7\nname: *n", {"n": 7, "name": "7"}),
        (
            "items:\n- &a {n: 1, is_on: true}\n- &b {n: 2, left: 2}\n- {<<: [*a, *b], isOn: false}",
            {"items": [{"n": 1, "isOn": True}, {"n": 2, "left": 2}, {"n": 1, "left": 2}]},
        ),
        ("# Nothing.\n", {}),
    ],
)
def test_the_schema_decides_what_a_scalar_is(text, message):
    assert read(text) == message


# By the types of YAML 1.1 and the core schema of 1.2.
MISTAKABLE = (
    "y N no Off TRUE null ~ 007 1.10 1e3 0x1f 0o7 1_0 1:30 .5 .inf -1 2001-01-01 = << *a @a"
)


def test_what_another_reader_would_mistake_is_quoted():
    for tags, form in [
        (MISTAKABLE.split(), '"{}"'),
        (["5s", "10.0.0.1", "a:b", "/a#b", "é"], "{}"),
    ]:
        assert write({"tags": tags}) == "tags:\n" + "".join(f"  - {form.format(t)}\n" for t in tags)
    assert write({"ratio": 1e30, "name": "a\nb"}) == "name: |-\n  a\n  b\nratio: 1.0e+30\n"


@pytest.mark.parametrize(
    ("line", "caret", "words"),
    [
        ("tags: [é, b]\nchild: {name: é, nmae: 1}", 17, 'did you mean "name"?'),
        ("child:\n  n: 1.5", 5, "expected an integer"),
        ("child:\n  n: 010", 5, "octal in YAML 1.1"),
        ("child:\n  tags: a", 8, 'expected a sequence for "tags", found a scalar'),
        ("child:\n\tn: 1", 0, "this is a tab"),
        ("n: 1\nn: 2", 0, "given twice"),
        ("n: 1\nchild: &a {child: *a}", 18, 'anchor "&a"'),
        ("n: 1\nname: !include a", 6, "standard tags"),
        ("n: 1\n<<: 3", 4, "merges a mapping"),
        ("n: 1\n[a]: 3", 0, "a key must be a scalar"),
        ("n: 1\nname: a: b", 7, "mapping values are not allowed"),
    ],
)
def test_a_fault_is_shown_in_its_place(line, caret, words):
    said = failure("query", ".", *SCHEMA, "--from=yaml", stdin=f"n: 1\n---\n{line}\n").splitlines()
    assert said[0].startswith(f"<stdin>:4:{caret + 1}: ") and words in said[0]
    assert said[2] == " " * (2 + caret) + "^"


def test_aliases_and_nesting_are_limited():
    bomb = "data:\n  a0: &a0 [x]\n" + "".join(
        f"  a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 40)
    )
    assert "--max-expansion" in failure("check", *SCHEMA, "--from=yaml", stdin=bomb)
    chain = "data:\n  a0: &a0 x\n" + "".join(f"  a{i}: &a{i} [*a{i - 1}]\n" for i in range(1, 600))
    for text in chain, "data: " + "[" * 100000:
        assert "--max-depth" in failure("check", *SCHEMA, "--from=yaml", stdin=text)


def test_documents_are_a_stream(tmp_path):
    path = tmp_path / "trees.YML"
    pbwalk("convert", SAMPLES / "trees.tfrecord", "-o", path)
    assert path.read_text().count("---\n") == 20
    # Its format, framing and type are all detected, with or without its name.
    expected = pbwalk("convert", SAMPLES / "trees.tfrecord", "--to=json")
    assert pbwalk("convert", path, "--to=json") == expected
    assert pbwalk("convert", "--to=json", stdin=path.read_bytes()) == expected
    assert pbwalk("query", "-n", '1, {a: ["no"]}', "--to=yaml") == '---\n1\n---\na:\n  - "no"\n'


def test_converting_over_the_input_spares_its_comments(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("name: a # b\n")
    assert "its comments" in failure("convert", *SCHEMA, path, "-o", path)
    path.write_text("name: 'a # b'\n")
    pbwalk("convert", *SCHEMA, path, "-o", path)
    assert path.read_text() == 'name: "a # b"\n'


def test_readable_text_has_utf8_and_expands_any():
    url = "type.googleapis.com/c.Node"
    message = {"name": "é'\"\x1b\u202e", "blob": "w6n/", "any": {"@type": url, "tags": ["树"]}}
    text = write(message, "--readable", to="text")
    assert text == (
        'name: "é\'\\"\\033\\342\\200\\256"\nblob: "\\303\\251\\377"\n'
        f'any {{\n  [{url}] {{\n    tags: "树"\n  }}\n}}\n'
    )
    encoded = protoc(f"-I{FOLDER}", "config.proto", "--encode=c.Node", stdin=text.encode())
    decoded = protoc(f"-I{FOLDER}", "config.proto", "--decode=c.Node", stdin=encoded)
    assert write(message, to="text") == decoded.decode()


def test_readable_text_differs_in_nothing_else():
    model = SAMPLES / "control_flow.onnx"
    readable = pbwalk("convert", model, "--to=text", "--readable")
    assert pbwalk("convert", "--to=text", stdin=readable) == pbwalk("convert", model, "--to=text")
    odd = 'any {\n  type_url: "x/c.Node"\n  value: "\\377"\n}\n77 {\n  1: 2\n}\n'
    assert pbwalk("convert", *SCHEMA, "--from=text", "--to=text", "--readable", stdin=odd) == odd
    assert b"needs --to text" in run("convert", model, "--to=json", "--readable").stderr
