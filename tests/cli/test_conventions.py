"""What every command shares: options, errors, exit status and output."""

import json
import os
import pty
import re
import signal
import subprocess

import onnx
import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, run

MODEL = SAMPLES / "control_flow.onnx"


def test_help_lists_each_command_and_each_has_its_own():
    commands = re.findall(r"^  ([a-z]+) +[A-Z]", pbwalk("--help"), re.MULTILINE)
    assert commands == [
        "summary",
        "show",
        "query",
        "convert",
        "edit",
        "diff",
        "size",
        "check",
        "raw",
        "infer",
        "describe",
        "enum",
        "compile",
        "decompile",
        "compat",
    ]
    for command in commands:
        text = pbwalk(command, "--help")
        assert text.startswith(f"usage: pbwalk {command} ")
        assert text == pbwalk("help", command)
        assert text.splitlines()[2] == "Examples:"
        common = re.match(r".*?\nOptions:\n.*?\n\n", text, re.DOTALL).group()
        assert len(common.strip().splitlines()) <= 25, command
        assert max(map(len, text.splitlines())) <= 100
    assert re.fullmatch(r"pbwalk \d+\.\d+\.\d+\n", pbwalk("--version"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["query", "-r", "-t", "onnx.ModelProto", ".graph.name", MODEL],
        ["query", ".graph.name", MODEL, "--type=onnx.ModelProto", "-rc"],
        ["-rtonnx.ModelProto", "query", "--", ".graph.name", MODEL],
    ],
)
def test_options_stand_anywhere(arguments):
    assert pbwalk(*arguments) == onnx.load(MODEL).graph.name + "\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["qeury"], 'did you mean "query"?'),
        (["query", "--shema", "x"], "did you mean --schema?"),
        (["query", ".", "-t"], "--type needs NAME"),
        (
            ["query", ".", "--from", "toml"],
            '--from takes binary, json, text, hex, base64 or yaml, not "toml"',
        ),
        (["query", ".", "--max-memory", "-1"], "whole number"),
        (["query", ".", "--max-depth", "0"], "at least 1"),
        (["query", ".", "absent.onnx"], "absent.onnx: cannot open: No such file"),
        (["query", ".", "-s", "absent.proto", MODEL], "absent.proto"),
        (["query", ".", "-t", "onnx.ModelPorto", MODEL], 'did you mean "onnx.ModelProto"?'),
        (
            ["query", ".graph.ndoe", MODEL],
            '1:7: onnx.GraphProto has no field "ndoe"; did you mean "node"?',
        ),
        (["enum", "onnx.TensorProto.DataTyp"], 'did you mean "onnx.TensorProto.DataType"?'),
        (["query", ".", "\x1b[31m"], "\\x1b[31m"),
    ],
)
def test_mistakes_are_named(arguments, expected):
    assert expected in failure(*arguments)


def test_a_schema_error_has_line_column_and_caret(tmp_path):
    (tmp_path / "a.proto").write_text(
        'syntax = "proto3";\nmessage Item {}\nmessage A { Itme i = 1; }\n'
    )
    first, line, caret = failure("enum", "-s", "a.proto", "E", cwd=tmp_path).splitlines()
    assert first.startswith("a.proto:3:13: ") and 'did you mean "Item"?' in first
    assert line[caret.index("^") :].startswith("Itme")


def test_a_cut_model_gives_offset_path_and_what_is_missing(tmp_path):
    model = onnx.ModelProto(ir_version=9)
    model.graph.initializer.add(name="w", data_type=1, raw_data=bytes(400))
    data = model.SerializeToString()
    (tmp_path / "cut.onnx").write_bytes(data[:-100])
    message = failure("query", ".graph.name", tmp_path / "cut.onnx")
    assert f"byte {len(data) - 100}, .graph.initializer[0].raw_data: cut short" in message
    assert "100 bytes are missing" in message


def test_enum_equals_the_onnx_package():
    values = onnx.TensorProto.DataType.items()
    assert pbwalk("enum", "onnx.TensorProto.DataType") == "".join(f"{k}\t{v}\n" for k, v in values)
    assert pbwalk("enum", "TensorProto.DataType", "BFLOAT16") == f"{onnx.TensorProto.BFLOAT16}\n"
    assert pbwalk("enum", "TensorProto.DataType", onnx.TensorProto.INT4) == "INT4\n"
    assert 'did you mean "FLOAT"?' in failure("enum", "TensorProto.DataType", "float", status=1)
    for number in (-1, 999, 2**32 + 1):
        assert "no value" in failure("enum", "TensorProto.DataType", number, status=1)


def test_a_field_and_a_value_added_to_a_schema_are_readable_at_once(tmp_path):
    source = (onnx.__path__[0] + "/onnx-ml.proto",)
    with open(*source) as file:
        text = file.read()
    text = text.replace(
        "message ModelProto {", "message ModelProto {\n  optional TensorProto.DataType fresh = 99;"
    )
    text = text.replace("    FLOAT16 = 10;", "    FLOAT16 = 10;\n    FLOAT3 = 77;")
    (tmp_path / "new.proto").write_text(text)
    data = MODEL.read_bytes() + b"\x98\x06\x4d"
    assert pbwalk("query", "-s", tmp_path / "new.proto", ".fresh", stdin=data) == '"FLOAT3"\n'
    assert pbwalk("enum", "-s", tmp_path / "new.proto", "TensorProto.DataType", "FLOAT3") == "77\n"


def test_a_failure_leaves_the_output_file_as_it_was(tmp_path):
    (tmp_path / "out").write_text("old")
    failure("query", '.graph.name, error("stop")', MODEL, "-o", tmp_path / "out")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize(
    "arguments",
    [["enum", "onnx.Version"], ["convert", MODEL, "--to", "binary"], ["show", MODEL], ["--help"]],
)
def test_a_full_disk_is_one_error(arguments):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [os.environ["PBWALK"], *arguments], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 2
    assert result.stderr.count(b"No space left on device") == 1


@pytest.mark.parametrize("restore_signals", [True, False])
def test_a_closed_pipe_ends_the_command_quietly(restore_signals):
    command = [os.environ["PBWALK"], "query", "range(1e9)", MODEL]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=restore_signals
    ) as process:
        assert process.stdout.readline() == b"0\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_a_mapped_file_cut_while_it_is_read_is_an_error(tmp_path):
    model = onnx.ModelProto(ir_version=9)
    model.graph.node.extend([onnx.NodeProto(op_type="x" * 100)] * 100_000)
    onnx.save(model, tmp_path / "big.onnx")
    command = [os.environ["PBWALK"], "query", ".graph.node[].op_type", tmp_path / "big.onnx"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        os.truncate(tmp_path / "big.onnx", 0)
        _, errors = process.communicate()
    assert process.returncode == 2 and b"cut short" in errors


@pytest.mark.parametrize("size", [5000, 1_000_000 - 100])
@pytest.mark.parametrize(
    "arguments", [["edit", ".ir_version = 1", "-o-"], ["query", ".doc_string"]]
)
def test_a_cut_that_raises_no_signal_is_an_error_too(tmp_path, arguments, size):
    """The kernel reads the mapping for a write, and the rest of a last page reads as zeros."""
    path = tmp_path / "big.onnx"
    onnx.save(onnx.ModelProto(ir_version=9, doc_string="x" * 1_000_000), path)
    command = [os.environ["PBWALK"], *arguments, "-t", "onnx.ModelProto", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        os.truncate(path, size)
        _, errors = process.communicate()
    assert process.returncode == 2 and b"cut short" in errors and b"Bad address" not in errors


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    command = [os.environ["PBWALK"], *map(str, arguments)]
    env = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "TERM")} | environment
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        try:
            while part := os.read(ours, 1 << 16):
                shown += part
        except OSError:  # How a terminal says that its other end is closed.
            pass
    os.close(ours)
    return shown


def test_a_terminal_gets_colour_but_no_binary():
    assert b"\x1b[" in on_terminal("query", ".graph.input", MODEL)
    assert b"\x1b[" not in on_terminal("query", ".graph.input", MODEL, NO_COLOR="1")
    for output in [], ["-o", "/dev/stderr"]:
        assert b"not written to a terminal" in on_terminal("convert", MODEL, "--to=binary", *output)


def test_an_edit_copies_no_control_character_to_a_terminal(tmp_path):
    (tmp_path / "node.txtpb").write_text("# a\x1b]0;title\x07\nname: 'x'\n")
    for output in "-", "/dev/stdout":
        command = ["edit", '.name = "y"', "-t", "onnx.NodeProto", tmp_path / "node.txtpb"]
        assert on_terminal(*command, "-o", output) == b"# a\\x1b]0;title\\x07\r\nname: 'y'\r\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["summary"],
        ["show"],
        ["size"],
        ["raw"],
        ["check"],
        ["diff", MODEL],
        ["convert", "--to", "json"],
        ["convert", "--to", "text"],
        ["query", "."],
        ["query", "-r", ".producer_name, ([.producer_name] | @csv, @tsv, @text)"],
        ["query", "error(.producer_name)"],
    ],
    ids=lambda arguments: "-".join(map(str, arguments[:3:2])),
)
def test_control_characters_never_reach_a_terminal(arguments, tmp_path):
    nasty = "a\x1b]0;title\x07\x9b31m\x7f\x08"
    model = onnx.load(MODEL)
    model.producer_name = model.graph.input[0].name = model.graph.node[0].op_type = nasty
    onnx.save(model, tmp_path / f"{nasty}.onnx")
    shown = on_terminal(*arguments, tmp_path / f"{nasty}.onnx", NO_COLOR="1").decode()
    assert "title" in shown
    assert not re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", shown)


# Unicode's Bidi_Control property, the two separators, and the deprecated format characters.
REORDERING = "".join(
    map(chr, [0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x2070)])
)


def test_no_character_reorders_a_line_for_a_person(tmp_path):
    (tmp_path / "m.proto").write_text(
        'syntax = "proto2";\n// A\u202e.\n'
        'message M { optional string s = 1 [default = "\u202e"]; map<string, string> m = 2; }'
    )
    text = "\u200d…" + REORDERING
    content = json.dumps({"s": text, "m": {"\u202e": "x" * 99}}, ensure_ascii=False)
    path, empty, faulty = tmp_path / "a\u202e.json", tmp_path / "b.json", tmp_path / "c.json"
    path.write_text(content)
    empty.write_text("{}")
    faulty.write_text('{"\u202e": 1}')
    schema = ["-s", tmp_path / "m.proto"]
    for_people = [["show", path], ["diff", path, empty], ["size", path], ["check", path, faulty]]
    for_people += [["query", ".", faulty], ["describe", "M"]]
    for_programs = [["query", ".", path], ["query", "-r", ".s", path], ["edit", ".", path, "-o-"]]
    for_programs += [["convert", "--to=json", path], ["diff", "--to=json", path, empty]]
    for command in for_people + for_programs:
        shown = on_terminal(*command, *schema).decode()
        assert not set(shown) & set(REORDERING) and "\\u202e" in shown, command
        result = run(*command, *schema)
        piped = (result.stdout + result.stderr).decode()
        assert ("\u202e" in piped) == (command in for_programs), command
    shown = on_terminal("convert", "--to=json", path, *schema, NO_COLOR="1").decode()
    assert json.loads(shown) == json.loads(content) and "\u200d…" in shown
