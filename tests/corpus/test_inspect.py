"""show, diff and size on the corpus's messages."""

import csv
import json
import os
from pathlib import Path

import pytest

from tests.support.cli import pbwalk, protoc

CORPUS = Path(os.environ["CORPUS"])
with (CORPUS / "messages/MANIFEST.tsv").open() as manifest:
    ROWS = [row for row in csv.DictReader(manifest, delimiter="\t") if row["format"] == "binary"]


def leaves(node):
    return sum(map(leaves, node["children"])) if "children" in node else node["bytes"]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["path"])
def test_a_message_shows_adds_up_and_equals_protocs_text_of_it(row, tmp_path):
    path = CORPUS / "messages" / row["path"]
    root = CORPUS / "proto" / row["proto_set"]
    schema = ["-I", root, "-s", row["proto_file"], "-t", row["type"]]
    text = tmp_path / "message.txtpb"
    text.write_bytes(
        protoc("-I", root, row["proto_file"], f"--decode={row['type']}", stdin=path.read_bytes())
    )

    assert pbwalk("diff", *schema, path, text) == ""
    assert "# not decoded" not in pbwalk("show", *schema, path)
    assert (
        leaves(json.loads(pbwalk("size", *schema, path, "--to", "json"))["tree"])
        == path.stat().st_size
    )
