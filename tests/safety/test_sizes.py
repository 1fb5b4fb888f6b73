"""Inputs that claim, or come to, far more than their size; and large ones that are honest."""

import gzip
import os
import re
import struct
import subprocess
import sys

import onnx
import pytest

from tests.records.records import masked_crc
from tests.safety.capped import (
    CRATE,
    INSTRUMENTED,
    PLAIN_CRATE,
    capped,
    head,
    meets,
    succeeds,
    varint,
)

BINARY = ["--from", "binary"]
slow = pytest.mark.skipif(
    INSTRUMENTED, reason="the cap on memory cannot be set under a sanitizer or qemu"
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_huge_length_prefix():
    size = 2**62
    length = struct.pack("<Q", size)
    for framing, data in [("delimited", varint(size)), ("tfrecord", length + masked_crc(length))]:
        flags = ["query", ".", *CRATE, "--framing", framing]
        meets("--max-record-size", *flags, stdin=data + b"rest")
        result = capped(*flags, "--max-record-size", 2**64 - 1, stdin=data + b"rest")
        assert result.returncode == 2 and b"missing" in result.stderr
    for number in (1, 4, 7, 9, 63):
        for command in (["query", ".", *CRATE], ["size", *CRATE], ["raw"]):
            result = capped(*command, *BINARY, stdin=head(number, size) + b"rest")
            assert result.returncode == 2 and b"byte " in result.stderr


def test_a_huge_grpc_frame():
    meets(
        "--max-record-size", "query", ".", *CRATE, "--framing", "grpc", stdin=b"\0\xff\xff\xff\xff"
    )


def zeros(start, mebibytes):
    return gzip.compress(start) + gzip.compress(bytes(8 << 20)) * (mebibytes // 8)


def test_a_bomb_of_one_message():
    bomb = zeros(head(12, 8 << 30), 8 << 10)
    meets("--max-memory", "check", *PLAIN_CRATE, "--max-memory", "32M", stdin=bomb)
    meets("--max-expansion", "check", *PLAIN_CRATE, "--max-expansion", 16, stdin=bomb)


def test_a_bomb_in_a_grpc_frame():
    bomb = zeros(head(12, 4 << 30), 4 << 10)
    frame = struct.pack(">BI", 1, len(bomb)) + bomb
    for flag, value in [
        ("--max-expansion", 8),
        ("--max-memory", "8M"),
        ("--max-record-size", "8M"),
    ]:
        meets(flag, "query", ".name", *CRATE, "--framing", "grpc", flag, value, stdin=frame)


@slow
def test_a_bomb_of_records_meets_the_default():
    record = head(12, 4 << 20) + bytes(4 << 20)
    bomb = gzip.compress(varint(len(record)) + record) * 4096
    flags = ["--framing", "delimited", "-j", 1]
    meets("--max-expansion", "check", *PLAIN_CRATE, *flags, stdin=bomb, seconds=20)


@slow
def test_honest_files_that_compress_well_pass_the_default():
    model = zeros(head(12, 200 << 20), 200)
    assert (
        succeeds("query", ".stamp | length", *CRATE, stdin=model, memory=1 << 30) == b"209715200\n"
    )
    record = head(1, 1000) + b"x" * 1000
    records = gzip.compress((varint(len(record)) + record) * 10_000) * 30
    flags = ["-n", "--framing", "delimited", "reduce inputs as $x (0; . + 1)"]
    assert succeeds("query", *flags, *CRATE, stdin=records) == b"300000\n"


@pytest.mark.parametrize("dims", [[2**40], [2**31, 2**31, 2**31], [2**63 - 1, 2]])
def test_a_shape_that_claims_more_than_is_stored(dims):
    tensor = onnx.TensorProto(data_type=1, dims=dims, raw_data=bytes(8)).SerializeToString()
    result = capped("query", "-t", "onnx.TensorProto", "elements", stdin=tensor)
    assert result.returncode == 2 and b"shape" in result.stderr
    succeeds("show", "-t", "onnx.TensorProto", stdin=tensor)


def test_a_shape_that_repeats_one_value():
    def filled(size):
        return f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {size} }} }} float_val: 1"

    flags = ["query", "-t", "tensorflow.TensorProto", "--from", "text", "elements | add"]
    meets("--max-elements", *flags, stdin=filled(2**40))
    meets("--max-elements", *flags, "--max-elements", 10, stdin=filled(12))
    assert succeeds(*flags, "--max-elements", 11, stdin=filled(12)) == b"12\n"


@pytest.mark.parametrize(
    "expression",
    [
        "def f: f; f",
        "last(repeat(1))",
        "last(range(infinite))",
        "try until(false; .) catch 1",
        "[range(30) | [0, 1]] | last(combinations)",
        "reduce range(60) as $i (1; [., .]) | last(..)",
        # One step of these would visit 2^60 values, all shared.
        "reduce range(60) as $i (1; [., .]) | . == .",
        "reduce range(60) as $i (1; [., .]) | contains(.)",
        "reduce range(60) as $i ([]; [., .]) | flatten",
        "reduce range(60) as $i ({}; {a: ., b: .}) | . * . | length",
        "reduce range(60) as $i (1; [., .]) | tojson",
        "reduce range(60) as $i (1; [., .])",
    ],
)
def test_a_query_that_never_ends(expression):
    result = capped("query", "-n", "--max-steps", 100_000, "--max-memory", "32M", expression)
    assert result.returncode == 2 and b" raises the limit" in result.stderr


@pytest.mark.parametrize(
    "expression",
    [
        "[range(1e12)]",
        '"x" * 1e12',
        'try ("x" * 1e9) catch 1',
        'reduce range(60) as $i ("x"; . + .)',
        "reduce range(60) as $i ([1]; . + .)",
        ".[500000000] = 1",
        "def f(g): f(g + 1); f(1)",
        "reduce range(10000) as $i (1; [.]) | [paths]",
        '"x" * 10000 | gsub("x"; "y" * 10000)',
        '"x" * 1000000 | [range(1000) as $i | .] | tojson',
        '"x" * 1000000 | [range(1000) as $i | .] | join("")',
        '"x" * 1000000 | [range(1000) as $i | .] | @csv',
    ],
)
def test_a_query_that_fills_memory(expression):
    meets("--max-memory", "query", "-n", "--max-memory", "16M", expression)


def test_making_large_values_counts_as_steps():
    expression = 'reduce range(5) as $i (0; . + ("a" * 1e7 | length))'
    meets("--max-steps", "query", "-n", "--max-steps", 100, expression)


def test_a_limit_names_the_input_that_met_it(tmp_path):
    (tmp_path / "crate").write_bytes(b"\x0a\x01x")
    result = capped("query", "--max-steps", 9, "[range(99)]", *PLAIN_CRATE, *BINARY, "crate")
    assert b"while reading crate" in result.stderr


def test_a_regular_expression_that_backtracks():
    result = capped("query", "-n", '"a" * 60 + "!" | test("^(a+)+$")')
    assert result.returncode == 2 and b"gave up" in result.stderr


@slow
def test_twenty_million_empty_submessages(tmp_path):
    (tmp_path / "wide").write_bytes(b"\x42\x00" * 20_000_000)
    flags = [*PLAIN_CRATE, *BINARY, "wide"]
    small = {"memory": 32 << 20, "seconds": 10}
    assert succeeds("query", ".parts | length, .[-1]", *flags, **small) == b"20000000\n{}\n"
    succeeds("check", *flags, **small)
    succeeds("edit", '.name = "x"', "-o", "/dev/null", *flags, **small)
    meets("--max-memory", "query", "[.parts[]]", "--max-memory", "64M", *flags)


def test_a_file_above_four_gibibytes_is_read_lazily(tmp_path):
    size = 2**30 + 2**29
    with open(tmp_path / "sparse", "wb") as file:
        for _ in range(3):
            stamp = head(12, size)
            file.write(head(8, len(stamp) + size) + stamp)
            file.seek(size, 1)
        file.write(b"\x0a\x04last")
        total = file.tell()
    flags = [*CRATE, "sparse"]
    small = {"memory": 32 << 20, "seconds": 1}
    expression = "[.name, byte_size, (.parts[].stamp | length)]"
    assert succeeds("query", "-c", expression, *flags, **small).decode() == (
        f'["last",{total},{size},{size},{size}]\n'
    )
    assert str(total).encode() in succeeds("size", "--to", "json", *flags, **small)
    assert b"last" in succeeds("show", *flags, **small)
    succeeds("check", *PLAIN_CRATE, "sparse", **small)
    with open(tmp_path / "sparse", "ab") as file:
        file.write(b"\x0f")
    assert f"byte {total}".encode() in capped("query", ".name", *flags).stderr


@pytest.mark.skipif(INSTRUMENTED, reason="the memory of a sanitizer or qemu would count")
def test_an_edit_keeps_little_of_a_large_file_resident(tmp_path):
    part = head(12, 60_000) + bytes(60_000)
    (tmp_path / "large").write_bytes((head(8, len(part)) + part) * 4000)
    command = [os.environ["PBWALK"], "edit", '.name = "x"', *PLAIN_CRATE, "large", "-o", os.devnull]
    # A fresh parent, since a child starts with its parent's peak.
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0))"
    report = subprocess.check_output([sys.executable, "-S", "-c", script, *command], text=True)
    assert int(re.search(r"\(\d+, 0, .*maxrss=(\d+)", report)[1]) < 100 << 10
