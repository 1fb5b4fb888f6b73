"""Long calls let other threads and signal handlers run."""

import contextlib
import itertools
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import onnx
import pbwalk
import pytest

from tests.support.cli import SAMPLES

MODEL = SAMPLES / "control_flow.onnx"
TREES = SAMPLES / "trees.tfrecord"
ENDLESS = "range(1e15) | select(. < 0)"


def test_a_long_query_lets_other_threads_run():
    model = pbwalk.load(MODEL)
    worker = threading.Thread(
        target=lambda: list(model.query("[limit(1; range(3e6) | select(. < 0))]"))
    )
    turns = 0
    worker.start()
    while worker.is_alive():
        turns += 1
        time.sleep(0.0005)
    assert turns > 10


def test_threads_may_share_messages_and_streams():
    a, b = pbwalk.load(MODEL), pbwalk.load(MODEL)
    before = len(a.graph.node)
    stream = pbwalk.records(TREES)

    def work(index):
        mine, other = (a, b) if index % 2 else (b, a)
        for _ in range(100):
            mine.graph.node.append(other.graph.node[0])
            assert onnx.ModelProto.FromString(mine.serialize()).graph.name == other.graph.name
            assert mine.graph.node[0] == other.graph.node[0]
        return len(list(stream))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(work, range(4))) == 20
    assert len(a.graph.node) == len(b.graph.node) == before + 200


def lets_others_run(action):
    """With no forced switches, another thread runs only if the action gives up the GIL."""
    turns = []
    is_done = False

    def count():
        while not is_done:
            turns.append(None)
            time.sleep(0.0001)

    other = threading.Thread(target=count)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    other.start()
    try:
        before = len(turns)
        for _ in range(200):
            action()
            if len(turns) > before:
                return True
        return False
    finally:
        is_done = True
        other.join()
        sys.setswitchinterval(interval)


def test_only_long_edits_release_the_gil():
    graph_type = pbwalk.Schema.builtin("onnx").message("GraphProto")
    large = graph_type.new(initializer=[{"int64_data": numpy.arange(10**6)}])
    wire, tensor = large.serialize(), large.initializer[0]
    unedited = [graph_type.parse(wire, lazy=True) for _ in range(200)]
    assert lets_others_run(lambda: setattr(unedited.pop(), "name", "first edit"))
    assert lets_others_run(lambda: graph_type.new().initializer.append(tensor))
    assert lets_others_run(lambda: graph_type.new(initializer=[tensor, tensor]))
    assert lets_others_run(tensor.int64_data.view)
    assert not lets_others_run(lambda: setattr(large, "name", "a later edit"))
    assert not lets_others_run(lambda: graph_type.new(name="small", node=[{"name": "n"}]))


@pytest.fixture
def on_signal():
    """Calls a handler once the process has worked for a moment."""

    def arm(handler):
        signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)

    yield arm
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def test_an_interrupt_stops_a_query(on_signal):
    model = pbwalk.load(MODEL)
    results = model.query(f"try ({ENDLESS})")
    on_signal(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        next(results)
    assert next(model.query("1")) == 1


def test_an_interrupt_stops_a_query_over_endless_records(on_signal, tmp_path):
    def feed():
        with contextlib.suppress(BrokenPipeError), open(tmp_path / "pipe", "wb") as pipe:
            pipe.writelines(itertools.repeat(TREES.read_bytes() * 100))

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=feed, daemon=True).start()
    with pbwalk.records(tmp_path / "pipe", type="tensorflow.Example") as examples:
        results = examples.query("empty")
        on_signal(signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            next(results)


def test_a_handler_cannot_use_what_the_query_is_reading(on_signal):
    model = pbwalk.load(MODEL)
    for use in lambda: model.graph, lambda: setattr(model, "doc_string", "x"), model.serialize:
        results = model.query(ENDLESS)
        on_signal(lambda *_, use=use: use())
        with pytest.raises(RuntimeError, match="signal handler"):
            next(results)
