"""Runs the pbwalk command and protoc, for pytest."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
SAMPLES = ROOT / "tests/data/samples"


def program_bytes():
    """The command's own file, of which $PBWALK may be only a wrapper."""
    return Path(os.environ.get("PBWALK_FILE", os.environ["PBWALK"])).read_bytes()


def is_instrumented():
    """Whether an emulator or a sanitizer adds its own time and memory to the command's."""
    return "PBWALK_EMULATOR" in os.environ or b"__asan_init" in program_bytes()


def run(*arguments, stdin=b"", **options):
    """The finished process, whose output is bytes."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [os.environ["PBWALK"], *map(str, arguments)]
    return subprocess.run(command, input=data, capture_output=True, timeout=300, **options)


def pbwalk(*arguments, status=0, binary=False, **options):
    """Standard output, as text unless `binary`, of a run that must end with `status`."""
    result = run(*arguments, **options)
    assert result.returncode == status, result.stderr.decode(errors="replace")
    return result.stdout if binary else result.stdout.decode()


def failure(*arguments, status=2, **options):
    """Standard error of a run that must fail."""
    result = run(*arguments, **options)
    assert result.returncode == status, (result.stdout[-1000:], result.stderr)
    return result.stderr.decode()


def protoc(*arguments, stdin=b"", **options):
    command = ["protoc", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True, **options).stdout
