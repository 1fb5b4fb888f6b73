"""pbwalk show."""

import contextlib
import os
import pty
import re
import subprocess

import pytest

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk

HERE = ROOT / "tests/report"
SHOP = ["-s", HERE / "shop.proto", "--hints", HERE / "shop.txtpb", "-t", "Shop"]


def show(content, *options, status=0):
    """What follows the title, for a shop in binary or in the text format."""
    form = "text" if isinstance(content, str) else "binary"
    text = pbwalk("show", *SHOP, "--from", form, *options, stdin=content, status=status)
    return text.split("\n", 1)[1]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("reals: [1, 0.5, -inf, nan, 1e300]", "reals: [1.0, 0.5, -inf, nan, 1e+300]\n"),
        ('name: "é\\033[2J\\u009b"', 'name: "é\\u001b[2J\\u009b"\n'),
        ('blob: "a\\"\\377"', 'blob: b"a\\"\\xff"\n'),
        (
            'tags { text: "ok" } tags { text: "\\377" }',
            'tags: [{ text: "ok" }, { text: b"\\xff" }]\n',
        ),
        ('by_name { key: "\\n" value { count: 1 } }', 'by_name["\\n"] { count: 1 }\n'),
        ('sealed: "\\n\\1a"', 'sealed { name: "a" }\n'),
        ('sealed: "Z\\1\\n"', 'sealed: b"Z\\x01\\x0a"\n'),
        ("extra { [x/shop.Item] { count: 2 } }", "extra { [x/shop.Item] { count: 2 } }\n"),
        ('extra { type_url: "x/No" value: "a" }', 'extra { type_url: "x/No", value: b"a" }\n'),
        (f"numbers: {list(range(1500))}", "numbers: [0, 1, 2, 3, 4, 5, ... 1,494 more]\n"),
        (f'name: "a{"é" * 150}"', f'name: "a{"é" * 59}"... (301 bytes)\n'),
        (
            b"\x08\x05\x12\x03\xf8\x01\x07\xfa\x01\x05\x0d\x01\x00\x00\x00",
            "items[0] {\n"
            "  31: 7  # unknown field\n"
            "}\n"
            '1: 5  # unknown field: not a value that "name" can hold\n'
            "31 {  # unknown field\n"
            "  1: 0x00000001\n"
            "}\n",
        ),
    ],
    ids=range(12),
)
def test_values_are_shown_not_their_encodings(content, expected):
    assert show(content) == expected


def test_full_keeps_every_value_and_wraps_lines():
    text = show(f"numbers: {list(range(1500))}", "--full", "--width", "60")
    assert re.findall(r"\d+", text) == [str(n) for n in range(1500)]
    assert max(map(len, text.splitlines())) <= 60


def test_tensors_are_decoded_from_each_form():
    text = pbwalk("show", SAMPLES / "low_precision.onnx")
    for field in ["raw_data", "int32_data"]:
        for name in ["BFLOAT16", "FLOAT16", "FLOAT8E4M3FN", "FLOAT8E5M2"]:
            assert f"{field}: {name}[5] [0.0, 1.0, -1.5, 0.25, 3.0]" in text
        assert f"{field}: INT4[5] [-8, -1, 0, 3, 7]" in text
    assert "[0, 16256, " in pbwalk("show", "--no-hints", SAMPLES / "low_precision.onnx")


def test_a_huge_implied_tensor_is_shortened_and_never_spelt_out():
    text = f"dtype: DT_COMPLEX64 tensor_shape {{ dim {{ size: {10**15} }} }} scomplex_val: [1, 2]"
    arguments = ["show", "-t", "tensorflow.TensorProto", "--from", "text"]
    assert f"(1.0, 2.0), ... {10**15 - 6:,} more]" in pbwalk(*arguments, "--width=200", stdin=text)
    assert "--max-elements" in pbwalk(*arguments, "--full", stdin=text)


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    command = [os.environ["PBWALK"], *arguments]
    text = b""
    with subprocess.Popen(command, stdout=theirs, env={"TERM": "xterm", **environment}):
        os.close(theirs)
        with contextlib.suppress(OSError):  # A terminal ends with an error.
            while more := os.read(ours, 1 << 16):
                text += more
    os.close(ours)
    return text.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["show", "--limit=1", SAMPLES / "trees.tfrecord"],
        ["size", "--depth=1", SAMPLES / "trees.tfrecord"],
        ["diff", "--ignore=.graph", SAMPLES / "control_flow.onnx", SAMPLES / "mlp_external.onnx"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_colour_is_only_added_and_only_on_a_terminal(arguments):
    plain = pbwalk(*arguments, status=arguments[0] == "diff")
    coloured = on_terminal(*arguments)
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    assert on_terminal(*arguments, NO_COLOR="1") == plain


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            b"\n\1a\x12\2\x10\1\x12\x20\x10\2\x22\x09abc",
            'name: "a"\n'
            "items: [{ count: 1 }]\n"
            "items[1] {\n"
            "  count: 2\n"
            '  note: "abc"\n'
            '  !! damaged at byte 16, in "note": cut short by at least 25 bytes\n'
            "}\n",
        ),
        (
            b"\x2a\x09\1\2\x83",
            'numbers: [1, 2]\n!! damaged at byte 5, in "numbers": cut short by at least 6 bytes\n',
        ),
        (
            b"\n\1\xff\x3a\1w",
            'words: ["w"]\n'
            'name: b"\\xff"\n'
            '!! damaged at byte 0, in "name": the string is not valid UTF-8\n',
        ),
        (
            b"\x12\4\x10\1\x0f\0\x12\2\x10\2",
            "items[0] {\n"
            "  count: 1\n"
            "  !! damaged at byte 4: field 1 has wire type 7, which does not exist; "
            "2 bytes not shown\n"
            "}\n"
            "items[1] { count: 2 }\n",
        ),
    ],
    ids=["cut", "cut in a list", "bad text", "bad tag"],
)
def test_salvage_shows_what_is_left_and_marks_the_damage(content, expected):
    assert "--salvage" in failure("show", *SHOP, "--from", "binary", stdin=content)
    assert show(content, "--salvage", status=1) == expected


def test_salvage_of_a_sound_file_changes_nothing():
    for name in ["convnet.meta", "trees.tfrecord.gz"]:
        assert pbwalk("show", "--salvage", SAMPLES / name) == pbwalk("show", SAMPLES / name)


def test_salvage_of_a_stream_goes_on_to_its_end(tmp_path):
    data = bytearray((SAMPLES / "trees.tfrecord").read_bytes())
    data[data.index(b"alder")] = ord("e")
    path = tmp_path / "damaged.tfrecord"
    path.write_bytes(data[:-50])
    text = pbwalk("show", "--salvage", path, status=1)
    assert '"elder"' in text
    assert len(re.findall(r"^# .*record \d+:", text, re.MULTILINE)) == 20
    assert re.findall(r"^!!.* in record (\d+)", text, re.MULTILINE) == ["1", "20"]


def test_salvage_of_a_long_cut_list_needs_no_memory(tmp_path):
    content = b"\x2a\x80\x80\x80\x08" + b"\1" * (4 << 20)
    (tmp_path / "cut").write_bytes(content)
    text = pbwalk("show", *SHOP, "--salvage", "--max-memory", "1M", tmp_path / "cut", status=1)
    assert f"... {(4 << 20) - 6:,} more]" in text


def test_a_long_run_of_varints_is_counted_only_by_those_who_read_it_all(tmp_path):
    # One more than the shape's 2**21.
    content = b"\x08\x80\x80\x80\x01\x10\x06\x2a\x81\x80\x80\x01" + b"\7" * (2**21 + 1)
    (tmp_path / "long").write_bytes(content)
    arguments = ["-t", "onnx.TensorProto", tmp_path / "long"]
    assert "INT32[2097152] [7, 7, " in pbwalk("show", *arguments)
    assert "has 2097153" in pbwalk("check", *arguments, status=1)


@pytest.mark.parametrize("width", [*range(40, 64), 100, 400])
def test_a_model_is_laid_out_the_same_with_colour_and_without(width):
    arguments = ["show", "--width", str(width), SAMPLES / "control_flow.onnx"]
    assert re.sub(r"\x1b\[[\d;]*m", "", on_terminal(*arguments)) == pbwalk(*arguments)
