"""A wait for a pipe runs signal handlers, and goes on unless they raise (PEP 475)."""

import gzip
import os
import signal
import subprocess
import sys
import threading
import time

import pbwalk
import pytest

from tests.support.cli import SAMPLES

TREES = (SAMPLES / "trees.tfrecord").read_bytes()
EXAMPLES = list(pbwalk.records(SAMPLES / "trees.tfrecord"))
LARGE = pbwalk.Schema.builtin("onnx").message("TensorProto").new(raw_data=bytes(1 << 20))


@pytest.fixture
def soon():
    """Calls a signal handler in a moment, by when the test is waiting."""

    def arm(handler=signal.default_int_handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)

    yield arm
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.mark.parametrize("has_peer", [False, True])
@pytest.mark.parametrize(
    "wait",
    [
        pbwalk.load,
        lambda path: pbwalk.records(path, type="tensorflow.Example", skip_corrupt=True),
        lambda path: pbwalk.load(SAMPLES / "control_flow.onnx", hints=path),
        pbwalk.Schema.load,
        LARGE.save,
        lambda path: pbwalk.write_records(path, [LARGE] * 3),
    ],
)
def test_an_interrupt_ends_every_wait(wait, has_peer, fifo, soon):
    peers = [os.open(fifo, os.O_RDWR)] if has_peer else []
    soon()
    with pytest.raises(KeyboardInterrupt):
        wait(fifo)
    for peer in peers:
        os.close(peer)


def test_a_handler_that_restarts_calls_is_noticed_too(fifo, soon):
    soon()
    signal.siginterrupt(signal.SIGALRM, False)
    with pytest.raises(KeyboardInterrupt):
        pbwalk.load(fifo)


def test_a_wait_goes_on_after_a_handler_that_returns(fifo, soon):
    soon(lambda *_: fifo.write_bytes(TREES))
    assert list(pbwalk.records(fifo)) == EXAMPLES

    received = []
    reader = threading.Thread(target=lambda: received.append(fifo.read_bytes()))
    soon(lambda *_: reader.start())
    LARGE.save(fifo)
    reader.join()
    assert received == [LARGE.serialize()]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TREES, TREES),
        (TREES + TREES[:5], TREES[5:]),
        (TREES + TREES[:30], TREES[30:]),
        (gzip.compress(TREES), gzip.compress(TREES)),
        (gzip.compress(TREES) + gzip.compress(TREES)[:20], gzip.compress(TREES)[20:]),
    ],
    ids=["between records", "in a header", "in a record", "between members", "in a member"],
)
def test_reading_goes_on_where_it_was_interrupted(first, second, fifo, soon):
    writer = os.open(fifo, os.O_RDWR)
    os.write(writer, first)
    records = pbwalk.records(fifo, type="tensorflow.Example", skip_corrupt=True)
    assert [next(records) for _ in EXAMPLES] == EXAMPLES
    for wait in records, records.query("."), records.query("try input"):
        soon()
        with pytest.raises(KeyboardInterrupt):
            next(wait)
    os.write(writer, second)
    os.close(writer)
    assert list(records) == EXAMPLES


def test_an_interrupt_ends_the_wait_for_another_thread(fifo, soon):
    writer = os.open(fifo, os.O_RDWR)
    os.write(writer, TREES)
    records = pbwalk.records(fifo, type="tensorflow.Example")
    received = []
    reader = threading.Thread(target=lambda: received.extend(records))
    reader.start()
    while len(received) < len(EXAMPLES):
        time.sleep(0.01)
    time.sleep(0.1)
    for wait in records.__next__, records.close:
        soon()
        with pytest.raises(KeyboardInterrupt):
            wait()
    os.close(writer)
    reader.join()
    assert received == EXAMPLES


@pytest.mark.parametrize(
    "keep",
    [
        "[m for i, m in enumerate(records) if i % 200 == 0]",
        "[m.segment for i, m in enumerate(records) if i % 200 == 0]",
        "list(records.query('select(input_record_number % 200 == 0)'))",
    ],
)
def test_records_that_are_kept_do_not_keep_the_input(keep):
    script = f"""
import pbwalk, re
def resident():
    return int(re.search(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
tensor = pbwalk.Schema.builtin("onnx").message("TensorProto")
records = pbwalk.records("/dev/stdin", type=tensor, framing="delimited")
before = resident()
kept = {keep}
print(len(kept), resident() - before)
"""
    record = b"\x1a\x02\x08\x01\x4a\xe1\x07" + bytes(993)
    data = (b"\xe8\x07" + record) * 60_000
    count, grown = map(
        int, subprocess.check_output([sys.executable, "-c", script], input=data).split()
    )
    assert count == 300
    assert grown < len(data) / 10
