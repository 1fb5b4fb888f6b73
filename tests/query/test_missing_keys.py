"""The warning for a constant map key that no record had."""

import json
import re

import pytest

from tests.support.cli import run

SCHEMA = """
syntax = "proto3";
message Log { map<string, int32> tags = 1; map<uint32, string> names = 2; repeated Log parts = 3; }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Records in several parts, of which only the last has the key "latest"."""
    folder = tmp_path_factory.mktemp("keys")
    (folder / "log.proto").write_text(SCHEMA)
    logs = [{"tags": {"colour": 1, "sizes": 2, "filler" * 9: 3}, "names": {"7": "a"}}] * 9000
    logs.append({"tags": {"latest": 1, "sized": 2}})
    (folder / "logs.jsonl").write_text("".join(json.dumps(log) + "\n" for log in logs))
    (folder / "one.json").write_text(json.dumps(logs[0]))
    run("convert", "-s", "log.proto", "logs.jsonl", "-o", "logs.tfrecord", cwd=folder, check=True)
    return folder


def missing(folder, *arguments, command="query", status=0):
    """Each key that is warned of, with the one that is suggested."""
    result = run(command, "-s", "log.proto", "-t", "Log", *arguments, cwd=folder)
    assert result.returncode == status, result.stderr
    pattern = r'no record had the key "?(\w+)"? where this looked(?:; did you mean "(\w+)")?'
    return re.findall(pattern, result.stderr.decode())


@pytest.mark.parametrize("file", ["logs.tfrecord", "logs.jsonl"])
@pytest.mark.parametrize("jobs", ["-j1", "-j4"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('.tags["color"]', [("color", "colour")]),
        (".tags.color // 0, .tags.weight, .tags.color", [("color", "colour"), ("weight", "")]),
        ("[., inputs | .tags.latst] | unique", [("latst", "latest")]),
        (".tags.size", [("size", "sized")]),  # Equally near: the first in the alphabet.
        ("def f: .color; [.tags | f]", [("color", "colour")]),
        (".names[7], .names[8]", [("8", "")]),
        (".tags.colour, .tags.latest", []),
    ],
)
def test_a_key_that_no_record_had(folder, query, expected, jobs, file):
    assert missing(folder, query, file, jobs) == expected


@pytest.mark.parametrize(
    "query",
    [
        ".tags.color?",
        '.tags | has("color")',
        '.tags["col" + "or"]',
        ".tags.color = 1 | .names",
        "del(.tags.color)",
        "{a: 1} | .color",
        ".parts[].tags.color",
        ".tags.latest, halt",
    ],
)
def test_what_is_no_mistake(folder, query):
    assert missing(folder, query, "logs.tfrecord") == []


def test_it_speaks_only_of_what_was_read_to_the_end(folder):
    assert missing(folder, "-n", "first(inputs.tags.latest)", "logs.tfrecord") == []
    assert missing(folder, ".tags.latest", "logs.tfrecord", "none", status=2) == []
    assert missing(folder, ".tags.latest", "one.json", "logs.tfrecord") == []
    assert missing(folder, ".tags.color", "logs.tfrecord", "--limit=1") == [("color", "colour")]


def test_one_message_is_warned_of_only_for_a_near_key(folder):
    assert missing(folder, ".tags.color, .tags.weight", "one.json") == [("color", "colour")]


def test_an_edit_that_reads_such_a_key(folder):
    edit = (".tags.hue = (.tags.color // 0)", "logs.tfrecord", "-o", "edited.tfrecord")
    assert missing(folder, *edit, command="edit") == [("color", "colour")]
