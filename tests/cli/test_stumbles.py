"""What a newcomer types, and options that do not apply."""

import json
import re
import subprocess

import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, run

MODEL = SAMPLES / "control_flow.onnx"


@pytest.mark.parametrize("command", ["raw", "infer"])
def test_help_lists_only_what_a_command_without_a_schema_takes(command):
    text = pbwalk(command, "--help")
    assert "--type" not in text and "--ignore-unknown" not in text
    (formats,) = re.findall(r"--from FORMAT +(.*)", text)
    assert "hex" in formats and "json" not in formats and "yaml" not in formats
    assert "type" in failure(command, "-t", "ModelProto", MODEL)
    result = run(command, "--ignore-unknown", MODEL)
    assert result.returncode == 0 and result.stderr.count(b"--ignore-unknown has no effect") == 1


@pytest.mark.parametrize("form", ["text", "yaml", "binary", "csv"])
def test_compact_output_is_only_for_json(form):
    command = ["query", ".graph.input[0]", MODEL, "--to", form]
    result = run(*command, "-c")
    assert result.returncode == 0 and result.stdout == pbwalk(*command, binary=True)
    assert b"--compact-output has no effect" in result.stderr
    assert run(*command, "--to", "json", "-c").stderr == b""


@pytest.mark.parametrize("option", ["--raw-output", "--to=csv", "--indent=2", "--columns=a"])
def test_a_plan_takes_no_option_of_printing(option):
    result = run("query", "--explain", ".graph.name", MODEL, option)
    assert result.returncode == 0
    assert f"{option.split('=')[0]} has no effect beside --explain" in result.stderr.decode()


def test_statistics_only_add_to_a_summary_of_records():
    events = SAMPLES / "events.out.tfevents.train.v2"
    plain = pbwalk("summary", events)
    assert "columns" in plain and pbwalk("summary", "--stats", events).startswith(plain)
    summary = json.loads(pbwalk("summary", "--stats", "--to", "json", events))
    assert len(summary.pop("stats")) == 20
    assert summary == json.loads(pbwalk("summary", "--to", "json", events))


def test_statistics_only_add_to_a_total_of_files(tmp_path):
    (tmp_path / "span.txtpb").write_text("seconds: 1")
    total = ["summary", "--total", "-t", "google.protobuf.Duration", *[tmp_path / "span.txtpb"] * 2]
    assert "columns" in pbwalk(*total) == pbwalk(*total, "--stats")


def test_an_option_that_a_table_refuses_is_named_as_it_was_typed():
    assert "--join-output" in failure("query", "--join-output", "--to", "csv", ".", MODEL)


@pytest.mark.parametrize("command", [["query"], ["edit", "--diff"]])
def test_a_file_in_the_place_of_the_expression(command):
    assert "the expression comes first" in failure(*command, MODEL.name, ".graph", cwd=SAMPLES)


def test_the_slurp_of_jq():
    assert "write --slurp" in failure("query", "-s", "length", MODEL)
    assert pbwalk("query", "--slurp", "length", MODEL) == "1\n"
    assert "cannot open" in failure("query", "-s", "absent", ".", MODEL)


def test_a_schema_in_the_place_of_a_symbol():
    assert "give it with -s" in failure("describe", SAMPLES / "orders.proto")
    assert "shop.v1.Order\tmessage" in pbwalk("describe", "-s", SAMPLES / "orders.proto")


@pytest.mark.parametrize("licence", ["// Free.\n//\n\n", "/* Free.\r\n */\r\n// To use.\r\n"])
def test_a_schema_with_a_licence_in_the_place_of_a_message(tmp_path, licence):
    (tmp_path / "a.proto").write_text(licence + 'syntax = "proto3";\nmessage A {}\n')
    assert "this is a .proto schema" in failure("summary", tmp_path / "a.proto")


def test_a_branch_in_the_place_of_a_path(tmp_path):
    (tmp_path / "a.proto").write_text('syntax = "proto3"; message A {}')
    for step in ["init -b main", "add .", "-c user.name=a -c user.email=a@b commit -m a"]:
        subprocess.run(["git", *step.split()], cwd=tmp_path, check=True, capture_output=True)
    assert "write git:main" in failure("compat", "main", ".", cwd=tmp_path)
    assert run("compat", "git:main", ".", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        ["summary", MODEL],
        ["summary", SAMPLES / "trees.tfrecord"],
        ["size", MODEL],
        ["check", MODEL],
        ["diff", MODEL, SAMPLES / "low_precision.onnx"],
    ],
)
def test_help_names_the_main_keys_of_a_report_in_json(command):
    described = set(re.findall(r"\w+", pbwalk(command[0], "--help").split("With --to json:")[1]))
    report = json.loads(run(*command, "--to", "json").stdout)
    if command[0] == "summary":
        objects = [report["facts"], *report.get("columns", [])]
    else:
        objects = report if isinstance(report, list) else [report]
    assert {key for each in objects for key in each} <= described
