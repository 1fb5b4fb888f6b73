"""Runs protoc and `pbwalk compile` with the same arguments."""

import subprocess

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.support.cli import run


def compare(*arguments, cwd=None):
    """Checks for the same verdict and the same bytes, and returns those, or None."""
    command = ["protoc", "-o/dev/stdout", *map(str, arguments)]
    theirs = subprocess.run(command, capture_output=True, cwd=cwd)
    ours = run("compile", *arguments, cwd=cwd)
    # Where protoc crashes, either verdict will do.
    if theirs.returncode < 0 and ours.returncode in (0, 2):
        return None
    assert ours.returncode == (2 if theirs.returncode else 0), (theirs.stderr, ours.stderr)
    if theirs.returncode:
        return None
    if ours.stdout != theirs.stdout:
        # First as text, which makes a readable report.
        texts = [str(FileDescriptorSet.FromString(each.stdout)) for each in (ours, theirs)]
        assert texts[0] == texts[1]
    assert ours.stdout == theirs.stdout
    return ours.stdout
