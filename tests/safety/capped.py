"""Runs the command with little memory, time and stack."""

import resource

from tests.support.cli import ROOT, is_instrumented, run

HERE = ROOT / "tests/safety"
CRATE = ["-I", HERE, "-s", "yard.proto", "--hints", HERE / "yard.hints", "-t", "Crate"]
PLAIN_CRATE = ["-I", HERE, "-s", "yard.proto", "-t", "Crate"]
INSTRUMENTED = is_instrumented()


def capped(*arguments, memory=256 << 20, seconds=5, **options):
    """The finished process. The cap on memory counts the heap, but no mapped file."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (5 if INSTRUMENTED else 1),) * 2)
        # The sanitizer needs its shadow memory, and pads every frame. qemu has its own heap too.
        if not INSTRUMENTED:
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
            resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))

    return run(*arguments, preexec_fn=cap, **options)


def succeeds(*arguments, status=0, **options):
    result = capped(*arguments, **options)
    assert result.returncode == status, result.stderr[:500]
    return result.stdout


def meets(flag, *arguments, **options):
    """Asserts that the command ends with a short error that names the flag."""
    assert_met(flag, capped(*arguments, **options))


def assert_met(flag, result):
    assert result.returncode == 2, result.stderr[:500]
    assert f"; {flag} raises" in result.stderr.decode()
    assert len(result.stderr) < 2000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def head(number, size):
    """The start of a field of `size` bytes."""
    return varint(number << 3 | 2) + varint(size)
