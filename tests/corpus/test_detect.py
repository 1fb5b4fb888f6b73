"""Every model of the corpus is recognised from its content alone, whole or cut."""

import csv
import os
from pathlib import Path

import pytest

from tests.support.cli import run

MESSAGES = Path(os.environ["CORPUS"]) / "messages"
ROOTS = {
    "onnx.ModelProto",
    "tensorflow.SavedModel",
    "tensorflow.MetaGraphDef",
    "tensorflow.GraphDef",
}
ROWS = list(csv.DictReader((MESSAGES / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"))
MODELS = {row["path"]: row["type"] for row in ROWS if row["type"] in ROOTS}
OTHERS = {row["path"]: row["type"] for row in ROWS if row["type"] not in ROOTS}


@pytest.mark.parametrize("path", MODELS)
def test_with_and_without_a_name(path):
    for result in run("check", MESSAGES / path), run("check", stdin=(MESSAGES / path).read_bytes()):
        assert (result.returncode, result.stderr) == (0, b"")
        assert result.stdout.decode().endswith(f": ok ({MODELS[path]})\n")


@pytest.mark.parametrize("path", MODELS)
def test_cut_in_half(path):
    data = (MESSAGES / path).read_bytes()
    result = run("check", stdin=data[: len(data) // 2])
    assert result.stdout.decode().endswith(f"({MODELS[path]})\n"), result.stderr


@pytest.mark.parametrize("path", OTHERS)
def test_no_other_message_passes_for_a_wrong_type_in_silence(path):
    result = run("check", stdin=(MESSAGES / path).read_bytes())
    assert result.stderr or result.stdout.decode().endswith(f"({OTHERS[path]})\n")
