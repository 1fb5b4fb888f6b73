"""Rules that a user writes."""

import json

import onnx
import pytest

from tests.support.cli import failure, pbwalk, run

SCHEMA = """
syntax = "proto3";
message Line { int32 count = 1; map<string, int32> extra = 2; }
message Order { repeated Line line = 1; map<int32, Line> spare = 2; string note = 3; }
"""
POSITIVE = 'path(.count, .extra[] | select(. < 0)) | {path: ., message: "it is negative"}'
OPTIONS = ["-s", "shop.proto", "-t", "Order", "--hints", "shop.hints"]
BAD = json.dumps({"line": [{"count": -1}]})


def write_rule(folder, query, name="Line", rule="positive"):
    (folder / "shop.hints").write_text(
        f'format_version: 1 type {{ name: "{name}" rule {{ name: "{rule}" query: \'{query}\' }} }}'
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    write_rule(tmp_path, POSITIVE)
    return tmp_path


def test_a_rule_holds_at_any_depth_and_its_paths_are_queries():
    order = json.dumps({"line": [{}, {"count": -1}], "spare": {"7": {"extra": {"count": -2}}}})
    paths = [".line[1].count", '.spare["7"].extra["count"]']
    assert pbwalk("check", *OPTIONS, stdin=order).splitlines() == [
        *(f"<stdin>: {path}: it is negative" for path in paths),
        "<stdin>: ok (Order)",
    ]
    assert pbwalk("query", *OPTIONS, ",".join(paths), stdin=order) == "-1\n-2\n"


def test_strict_quiet_and_no_rules():
    assert pbwalk("check", *OPTIONS, "--strict", stdin=BAD, status=1).endswith("1 fault (Order)\n")
    assert pbwalk("check", *OPTIONS, "-q", stdin=BAD) == ""
    assert "negative" in pbwalk("check", *OPTIONS, "-q", "--strict", stdin=BAD, status=1)
    assert pbwalk("check", *OPTIONS, "--strict", "--no-rules", stdin=BAD) == "<stdin>: ok (Order)\n"
    assert b"no effect" in run("check", *OPTIONS, "--no-rules", "--full", stdin=BAD).stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_twenty_findings_a_file(folder, jobs):
    record = json.dumps({"line": [{"count": -1}], "note": "n" * 30_000})
    for name in "ab":
        (folder / f"{name}.jsonl").write_text((record + "\n") * 45)
    options = [*OPTIONS, "-j", jobs, "a.jsonl", "b.jsonl"]
    assert pbwalk("check", "--strict", *options, status=1).splitlines() == [
        f"{name}.jsonl: {line}"
        for name in "ab"
        for line in [
            *(f"record {i}, .line[0].count: it is negative" for i in range(1, 21)),
            "25 more findings; --full lists them",
            "45 faults (Order, 45 records)",
        ]
    ]
    assert pbwalk("check", "--full", *options).count("negative") == 90

    edit = ["edit", '.spare["1"] = {count: -5}', *options[:-1], "-o", "-"]
    warnings = run(*edit).stderr.decode().splitlines()
    assert warnings[19].endswith('record 20, .spare["1"].count: after the edit, it is negative')
    assert warnings[20:] == ["pbwalk: warning: a.jsonl: 25 more findings; --full lists them"]
    assert run(*edit, "--full").stderr.count(b"negative") == 45


def test_a_deletion_in_a_binary_stream_is_looked_at(folder):
    write_rule(folder, 'select(.note == "") | {path: [], message: "no note"}', "Order")
    edit = ["edit", *OPTIONS, "--framing", "delimited", "del(.note)", "-o", "-"]
    assert run(*edit, stdin=b"\x03\x1a\x01a" * 3).stderr.count(b".: after the edit, no note") == 3


def test_json():
    order = json.dumps({"line": [{"count": -1}] * 21})
    verdict = json.loads(pbwalk("check", *OPTIONS, "--to", "json", stdin=order))
    assert (verdict["ok"], verdict["finding_count"]) == (True, 21)
    assert [(each["path"], each["message"]) for each in verdict["findings"]] == [
        (f".line[{i}].count", "it is negative") for i in range(20)
    ]


def test_a_message_stays_text(folder):
    write_rule(folder, "{path: [], message: .note}", "Order")
    assert "\x1b" not in pbwalk("check", *OPTIONS, stdin=json.dumps({"note": "\x1b[2J\n"}))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (".cuont", 'did you mean "count"'),
        ("1", 'a rule must give objects with an array as "path"'),
        ('{path: [null], message: ""}', "a rule must give paths of names and integers"),
        ('error("no")', "no"),
        ("last(range(1e9))", "--max-steps"),
    ],
)
def test_a_rule_that_fails_is_a_warning_unless_strict(folder, query, words):
    write_rule(folder, query)
    options = [*OPTIONS, "--max-steps", 1000]
    for result in [
        run("check", *options, stdin=BAD),
        run("edit", *options, '.note = "n"', "-o", "-", stdin=BAD),
    ]:
        assert result.returncode == 0
        assert words in result.stderr.decode()
        assert b'the rule "positive" was not applied' in result.stderr
    assert "--no-rules" in failure("check", *options, "--strict", stdin=BAD)
    assert run("check", *options, "--strict", "--no-rules", stdin=BAD).returncode == 0


def test_a_rule_needs_a_name(folder):
    write_rule(folder, "empty", rule="")
    assert "a rule needs a name" in failure("check", *OPTIONS, stdin=BAD)


def test_own_rules_join_or_replace_the_built_in_ones(folder):
    text = '<ir_version: 10, opset_import: ["": 19]> g () => (float[1] y) {}'
    data = onnx.parser.parse_model(text).SerializeToString()
    write_rule(folder, '{path: [], message: "mine"}', "onnx.ModelProto")
    assert "2 faults" in pbwalk("check", "--strict", "--hints", "shop.hints", stdin=data, status=1)
    write_rule(folder, "", "onnx.ModelProto", "names")
    assert "ok" in pbwalk("check", "--strict", "--hints", "shop.hints", stdin=data)


def test_damage_that_an_edit_does_not_read_does_not_end_it():
    result = run("edit", *OPTIONS, '.note = "n"', "-o", "-", stdin=b"\x0a\x01\x08")
    assert (result.returncode, result.stdout) == (0, b"\x0a\x01\x08\x1a\x01n")
    assert b"warning" in result.stderr or b"was not applied" in result.stderr
