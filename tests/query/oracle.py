"""Compares pbwalk with jq."""

import json
import math
import subprocess

from tests.support.cli import run

# What the manual says of null: going through it gives nothing.
JQ_PRELUDE = """
def each: if . == null then empty else .[] end;
def map(f): [each | f];
def add: reduce each as $x (null; . + $x);
"""


def parse(output):
    """The results, with objects as lists of pairs, so that their order counts."""
    return [
        json.loads(line, object_pairs_hook=lambda pairs: ("object", pairs), parse_int=float)
        for line in output.decode().split("\n")
        if line
    ]


def ours(expression, *arguments):
    result = run("query", " " + expression, *arguments)
    assert result.returncode in (0, 2, 5), (expression, result.stderr)
    return parse(result.stdout), result.returncode != 0


def theirs(expression, *arguments, stdin=b""):
    command = ["jq", "-c", *arguments, "--", expression]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=60, check=False)
    assert result.returncode in (0, 5), (expression, result.stderr)
    return parse(result.stdout), result.returncode != 0


def alike(a, b):
    """Equal, but jq rounds integers that pbwalk keeps exact."""
    if isinstance(a, float) and isinstance(b, float):
        return a == b or (abs(a) > 2**53 and math.isclose(a, b))
    if isinstance(a, list | tuple) and type(a) is type(b):
        return len(a) == len(b) and all(map(alike, a, b))
    return type(a) is type(b) and a == b
