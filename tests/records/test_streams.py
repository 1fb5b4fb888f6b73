"""Record streams through the command: framings, compression, damage, limits and threads."""

import gzip
import os
import pty
import resource
import subprocess
import time
import zlib

import pytest

from tests.records.records import FRAMINGS, SCHEMA, delimited, field, grpc, item, tfrecord, varint
from tests.support.cli import SAMPLES, failure, is_instrumented, pbwalk, run

ITEMS = [item(f"n{count}", count) for count in range(1, 6)]
COUNTS = "1\n2\n3\n4\n5\n"
LINES = [b'{"name": "n%d", "count": %d}\n' % (count, count) for count in range(1, 6)]
PACKERS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "members": lambda data: b"".join(map(gzip.compress, [data[:9], b"", data[9:]])) + bytes(20),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    return tmp_path


def count(*arguments, **options):
    return run("query", "-s", "shop.proto", ".count", *arguments, **options)


def framed(framing, records=ITEMS):
    return b"".join(LINES if framing == "lines" else map(FRAMINGS[framing], records))


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize("framing", [*FRAMINGS, "lines"])
def test_reads_files_and_pipes(folder, framing, packer):
    data = PACKERS[packer](framed(framing))
    (folder / "data").write_bytes(data)
    flags = ["--framing", framing] if framing in ("delimited", "grpc") else []
    for result in count(*flags, "data"), count(*flags, stdin=data):
        assert (result.returncode, result.stdout.decode(), result.stderr) == (0, COUNTS, b"")


@pytest.mark.parametrize("first_size", [10, 40_000])
@pytest.mark.parametrize("framing", ["delimited", "lines"])
def test_large_files_whether_they_are_read_or_mapped(folder, framing, first_size):
    names = ["x" * size for size in [first_size] + [900_000, 3] * 7]
    if framing == "lines":
        data = "".join(f'\n{{"name":"{name}"}}' for name in names).encode()
    else:
        data = framed(framing, [item(name, 1) for name in names])
    (folder / "data").write_bytes(data)
    output = pbwalk("query", "-s", "shop.proto", ".name | length", "--framing", framing, "data")
    assert output.split() == [str(len(name)) for name in names]


def test_reads_grpc_messages_that_are_compressed_one_by_one():
    data = (
        grpc(gzip.compress(ITEMS[0]), True) + grpc(ITEMS[1]) + grpc(zlib.compress(ITEMS[2]), True)
    )
    assert count("--framing", "grpc", stdin=data).stdout == b"1\n2\n3\n"


def test_json_lines_as_people_save_them():
    data = b"\xef\xbb\xbf\r\n" + b" \r\n\r\n".join(line.strip() for line in LINES)
    assert count(stdin=data).stdout.decode() == COUNTS
    assert count(stdin=b"".join(LINES).replace(b"\n", b"\r")).stdout.decode() == COUNTS
    assert "JSON array" in failure("query", ".", "--framing", "lines", stdin="[\n{},\n{}\n]")
    assert b"UTF-16" in count(stdin=b"".join(LINES).decode().encode("utf-16")).stderr


def test_a_bad_json_line_has_its_line_number_and_can_be_skipped():
    data = b"".join([LINES[0], b"\n", LINES[1], b'{"count": x}\n', LINES[2]])
    result = count(stdin=data)
    assert (result.returncode, result.stdout) == (2, b"1\n2\n")
    assert result.stderr.startswith(b"<stdin>:4:11: ")
    result = count("--skip-corrupt", stdin=data)
    assert (result.returncode, result.stdout) == (0, b"1\n2\n3\n")
    assert b"<stdin>:4:11: " in result.stderr


def test_a_bad_checksum_stops_at_its_record_or_is_skipped():
    data = bytearray(framed("tfrecord"))
    start = len(tfrecord(ITEMS[0]))
    data[start + 14] ^= 1
    result = count(stdin=bytes(data))
    assert (result.returncode, result.stdout) == (2, b"1\n")
    assert f"record 2, byte {start}: " in result.stderr.decode() and b"checksum" in result.stderr
    result = count("--skip-corrupt", stdin=bytes(data))
    assert (result.returncode, result.stdout) == (0, b"1\n3\n4\n5\n")
    assert result.stderr.count(b"\n") == 1


def skipping(folder, data):
    """What is read and reported, which must be the same however the records are handed out."""
    (folder / "data").write_bytes(data)
    flags = ["-t", "Item", "--skip-corrupt"]
    results = [
        count(*flags, stdin=data),
        count(*flags, "data"),
        count(*flags, stdin=gzip.compress(data)),
        run("query", "-s", "shop.proto", "-n", "inputs.count", *flags, "data"),
    ]
    assert {(each.returncode, each.stdout) for each in results} == {(0, results[0].stdout)}
    return results[0].stdout.decode(), results[0].stderr.decode()


@pytest.mark.parametrize("claimed", [10, 30, 34, 60, 5000])
@pytest.mark.parametrize("kept", [5, 12, 15, 22])
def test_records_after_a_cut_one_are_found(folder, claimed, kept):
    whole = framed("tfrecord")
    output, report = skipping(folder, whole + tfrecord(bytes([8] * claimed))[:kept] + whole)
    assert output == COUNTS * 2 and report.count("\n") == 1
    assert f"record 6, byte {len(whole)}" in report
    assert (
        f"{kept} bytes are lost, and the next record starts at byte {len(whole) + kept}" in report
    )


def test_records_inside_a_damaged_record_are_its_data(folder):
    outer = bytearray(tfrecord(field(9, framed("tfrecord"))))
    outer[12] ^= 8
    assert skipping(folder, bytes(outer) + tfrecord(ITEMS[0]))[0] == "1\n"


def test_a_damaged_tail_has_its_size(folder):
    output, report = skipping(folder, framed("tfrecord") + bytes(100))
    assert output == COUNTS and "zero padding (100 bytes) follows the last record" in report
    output, report = skipping(folder, framed("tfrecord") + b"\1" * 100)
    assert output == COUNTS and "100 bytes are lost, and no record follows" in report


@pytest.mark.parametrize("command", [["edit", '.doc_string = "a"'], ["convert", "--to", "binary"]])
def test_a_lone_damaged_message_is_not_skipped(folder, command):
    (folder / "cut.onnx").write_bytes((SAMPLES / "control_flow.onnx").read_bytes()[:600])
    assert "cut short" in failure(*command, "--skip-corrupt", "cut.onnx", "-o", "out.onnx")
    assert not (folder / "out.onnx").exists()


def test_a_malformed_message_is_skipped_before_any_of_it_is_printed():
    data = framed("delimited", [ITEMS[0], ITEMS[1] + b"\x1a\x02\x0a\x05", ITEMS[2]])
    result = count("--framing", "delimited", "--skip-corrupt", stdin=data)
    assert (result.returncode, result.stdout) == (0, b"1\n3\n")
    assert b"record 2" in result.stderr and b".parts[0].name" in result.stderr


def test_a_cut_record_names_its_field_and_the_missing_bytes():
    result = count("--framing", "grpc", stdin=framed("grpc")[:-3])
    assert (result.returncode, result.stdout) == (2, b"1\n2\n3\n4\n")
    assert all(part in result.stderr for part in (b"record 5", b".name", b"3 bytes are missing"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-4], b"is cut"),
        (lambda data: data[:-8] + bytes(8), b"is corrupt"),
        (lambda data: data + b"junk", b"something else follows"),
        (lambda data: data + b"\n", b"a final newline follows"),
    ],
)
def test_damaged_gzip_gives_its_records_and_then_fails(damage, cause):
    result = count(stdin=damage(gzip.compress(framed("tfrecord"))))
    assert (result.returncode, result.stdout.decode()) == (2, COUNTS)
    assert cause in result.stderr and b"record" not in result.stderr


def test_limit_counts_across_files_and_reads_no_further(folder):
    (folder / "a").write_bytes(framed("tfrecord"))
    (folder / "b").write_bytes(framed("tfrecord")[:-1])
    result = count("--limit", 7, "a", "b", "missing")
    assert (result.returncode, result.stdout.decode()) == (0, COUNTS + "1\n2\n")
    assert count("--limit", 0, "a").stdout == b""


def test_a_huge_length_costs_no_memory():
    assert b"--max-record-size" in count("--framing", "delimited", stdin=varint(2**62)).stderr
    result = count("--framing", "delimited", "--max-memory", "1M", stdin=varint(2**30) + ITEMS[0])
    assert b"bytes are missing" in result.stderr
    assert b"--max-record-size" in count("--max-record-size", 10, stdin=framed("lines")).stderr


def test_memory_does_not_grow_with_a_stream(folder):
    if is_instrumented():
        pytest.skip("the sanitizer needs an unlimited address space")
    data = gzip.compress(delimited(item("x" * 1000, 1)) * 1000) * 200

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))

    flags = ["--framing", "delimited", "-j", 2]
    assert count(*flags, stdin=data, preexec_fn=cap).stdout == b"1\n" * 200_000
    discard = ["-o", os.devnull]
    for command in (
        ["convert", "--to=json", *discard],
        ["convert", "--to=text", *discard],
        ["check"],
    ):
        arguments = [*command, "-s", "shop.proto", *flags]
        assert run(*arguments, stdin=data, preexec_fn=cap).returncode == 0


def test_threads_give_the_output_and_the_reports_of_one(folder):
    names = []
    for shard, size in enumerate([9000, 1, 0, 7000, 30, 8000]):
        records = [item(f"{shard} {i} " + "x" * 90, i) for i in range(size)]
        for bad in range(2500, size, 3000):
            records[bad] = b"\x0a\x7f"
        data = framed("delimited", records)
        (folder / f"shard{shard}").write_bytes(gzip.compress(data, 1) if shard == 3 else data)
        names.append(f"shard{shard}")
    names.insert(2, "missing")
    for flags, least_lines in (
        (["query", ".name"], 7500),
        (["query", ".name", "--skip-corrupt"], 24000),
        (["check"], 14),
    ):
        command = [
            os.environ["PBWALK"],
            *flags,
            "-s",
            "shop.proto",
            "--framing",
            "delimited",
            *names,
        ]
        one, *others = [
            subprocess.run([*command, "-j", jobs], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            for jobs in ("1", "2", "7")
        ]
        assert one.returncode == 2 and one.stdout.count(b"\n") >= least_lines
        assert all((other.returncode, other.stdout) == (2, one.stdout) for other in others)


def test_output_larger_than_a_task_may_hold_stays_in_order(folder):
    for letter in "abc":
        (folder / letter).write_bytes(item(letter * 3_000_000, 1))
    output = pbwalk("query", "-s", "shop.proto", "-r", ".name", "-j", 3, *"abc")
    assert output.split() == [letter * 3_000_000 for letter in "abc"]


def test_a_live_pipe_is_answered_record_by_record_with_progress_on_a_terminal():
    terminal, its_end = pty.openpty()
    command = [os.environ["PBWALK"], "query", "-s", "shop.proto", ".count"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": its_end}
    with subprocess.Popen(
        command, **pipes, bufsize=0, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(its_end)
        for number, pause in (1, 0), (2, 0.6):
            time.sleep(pause)
            process.stdin.write(tfrecord(ITEMS[number - 1]))
            assert process.stdout.readline() == b"%d\n" % number
    assert b"2 records" in os.read(terminal, 1000)
    os.close(terminal)


def test_a_full_disk_is_reported_once():
    error = failure("query", ".", *[SAMPLES / "convnet.meta"] * 20, "-o", "/dev/full")
    assert error.count("\n") == 1 and "No space" in error


@pytest.mark.parametrize("jobs", [1, 4])
def test_nested_compression_shares_one_limit(jobs):
    # Each layer alone inflates to less than the 2 MiB that any input may.
    record = grpc(gzip.compress(field(1, b"a" * 1_500_000), 0), is_compressed=True)
    options = ["-t", "Item", "--framing", "grpc", "--max-expansion", 1, "-j", jobs]
    assert count(*options, stdin=record).returncode == 0
    assert b"inflates more than 1 times" in count(*options, stdin=gzip.compress(record)).stderr
