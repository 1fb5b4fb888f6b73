"""A signal handler runs in the midst of long work on one message, and can end it."""

import signal
import sys
from collections import deque

import pbwalk
import pytest

GRAPH = pbwalk.Schema.builtin("onnx").message("GraphProto")


def graph(count, last=b"a"):
    return GRAPH.parse(b"\x0a\x03\x1a\x01a" * count + b"\x0a\x03\x1a\x01" + last, lazy=True)


CALLS = {
    "diff": lambda count: (pbwalk.diff, graph(count), graph(count, b"b")),
    "equals": lambda count: (lambda a, b: a == b, graph(count), graph(count, b"b")),
    "iterate": lambda count: (deque, graph(count).node, 0),
    "to_text": lambda count: (pbwalk.Message.to_text, graph(count)),
    "save": lambda count: (lambda each: each.save("/dev/null", format="json"), graph(count)),
    "parse_text": lambda count: (GRAPH.parse_text, "node{}" * count),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_long_call_is_interrupted(name):
    """A handler that runs twice within one instruction was called from inside the extension."""
    places = []

    def handle(*_):
        frame = sys._getframe(1)
        places.append((frame.f_code, frame.f_lasti))
        if places[-2:] == [places[-1]] * 2:
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, handle)
    with pytest.raises(KeyboardInterrupt):
        for count in 1 << 21, 1 << 23, 1 << 25:
            call, *arguments = CALLS[name](count)
            places.clear()
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            try:
                call(*arguments)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
    assert not isinstance(arguments[0], pbwalk.Message) or arguments[0].node[0].name == "a"
