"""The module beside other interpreters, across a fork, and on a build without the GIL."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.cli import SAMPLES

# The child of a fork is ended by its alarm if it hangs.
PRELUDE = """
import os, signal, sys, threading, time, traceback

def in_child(action):
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return
    signal.alarm(20)
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
"""

USE = """
import pbwalk, sys
data = bytes([16, 1])
references = sys.getrefcount(data)
tensor = pbwalk.loads(data, type="onnx.TensorProto")
assert isinstance(tensor, pbwalk.Message) and tensor.data_type == 1
assert tensor.descriptor.parse(data) == tensor
try:
    tensor.descriptor.parse(bytes(100_000))
except pbwalk.DataError:
    del tensor
assert sys.getrefcount(data) == references
"""


def run(script, python=sys.executable):
    code = f"{PRELUDE}\nUSE = {USE!r}\n{textwrap.dedent(script)}"
    done = subprocess.run(
        [python, "-c", code], cwd=SAMPLES, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("gil", ["0", "1"])
def test_a_free_threaded_build_is_refused(gil, monkeypatch):
    monkeypatch.setenv("PYTHON_GIL", gil)
    script = """
        try:
            import pbwalk
        except ImportError as error:
            print(error)
    """
    assert "does not run on a free-threaded build" in run(script, os.environ["FREE_THREADED"])


def test_a_second_interpreter_is_refused_and_changes_nothing():
    script = """
        import _xxsubinterpreters as interpreters
        exec(USE)
        other = interpreters.create()
        try:
            interpreters.run_string(other, "import pbwalk")
        except interpreters.RunFailedError as error:
            print(error)
        exec(USE)
        interpreters.destroy(other)
        exec(USE)
    """
    assert "ImportError'>: another interpreter" in run(script)


def test_any_interpreter_may_have_it_while_no_other_does():
    script = """
        import _xxsubinterpreters as interpreters
        for _ in range(2):
            other = interpreters.create()
            interpreters.run_string(other, USE)
            try:
                import pbwalk
            except ImportError:
                print("refused")
            interpreters.destroy(other)
        exec(USE)
    """
    assert run(script) == "refused\nrefused\n"


def test_one_interpreter_may_import_it_again():
    script = """
        import pbwalk
        earlier = pbwalk.load("control_flow.onnx")
        content = earlier.serialize()
        for name in [name for name in sys.modules if name.startswith("pbwalk")]:
            del sys.modules[name]
        exec(USE)
        print(earlier.serialize() == content)
    """
    assert run(script) == "True\n"


def test_the_child_of_a_fork_is_refused_only_what_was_in_use():
    script = """
        import pbwalk
        busy, idle = pbwalk.load("control_flow.onnx"), pbwalk.load("control_flow.onnx")
        content, parts, copy = idle.serialize(), [busy.graph, busy.query(".")], busy.copy()
        results = busy.query("range(1e15) | select(. < 0)")
        # The thread then keeps the GIL until the query releases it.
        sys.setswitchinterval(1000)
        threading.Thread(target=next, args=[results], daemon=True).start()

        def child():
            for use in (
                lambda: busy.ir_version,
                lambda: setattr(busy, "ir_version", 1),
                lambda: setattr(idle, "graph", parts[0]),
                lambda: next(parts[1]),
                lambda: idle == busy,
            ):
                try:
                    use()
                except RuntimeError as error:
                    assert "when the process forked" in str(error)
                    print("refused", flush=True)
            parts.clear()
            assert idle.serialize() == copy.serialize() == content

        in_child(child)
        os._exit(0)
    """
    assert run(script) == "refused\n" * 5


def test_a_child_loads_schemas_that_its_parent_was_loading():
    script = """
        import pbwalk
        sys.setswitchinterval(1000)
        threading.Thread(target=pbwalk.records, args=["trees.tfrecord"]).start()
        time.sleep(0.001)
        in_child(lambda: print(len(list(pbwalk.records("trees.tfrecord"))), flush=True))
    """
    assert run(script) == "20\n"


def test_a_child_describes_a_type_while_its_parent_did_another():
    script = """
        import pbwalk
        from pbwalk import _core
        schema = pbwalk.Schema.builtin("onnx")
        original, entered = _core.type_fields, threading.Event()
        _core.type_fields = lambda handle: entered.set() or time.sleep(100)
        threading.Thread(target=lambda: schema.message("NodeProto").fields, daemon=True).start()
        entered.wait()
        _core.type_fields = original
        in_child(lambda: print(schema.message("ValueInfoProto").fields[0].name, flush=True))
    """
    assert run(script) == "name\n"


def test_parent_and_child_each_read_all_the_records(tmp_path):
    (tmp_path / "many.tfrecord").write_bytes((SAMPLES / "trees.tfrecord").read_bytes() * 500)
    script = f"""
        import pbwalk
        records = pbwalk.records({str(tmp_path / "many.tfrecord")!r})
        in_child(lambda: print(len(list(records)), flush=True))
        print(len(list(records)))
    """
    assert run(script) == "10000\n10000\n"
