"""Spark and Dask on this machine. They are too heavy for Bazel's tests: .ci/run starts these, with
the Python of tools/deps/clusters.txt.

The expected rows are those that the files are made from, here and without pbwalk.
"""

import atexit
import gzip
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.records.records import field, tfrecord, varint
from tests.support.cli import ROOT

SCHEMA = """
syntax = "proto3";
import "google/protobuf/timestamp.proto";
enum Kind { SENSOR = 0; GAUGE = 1; }
message Part { Kind kind = 1; uint32 size = 2; }
message Reading {
  int64 id = 1;
  Kind kind = 2;
  optional int32 rare = 3;
  fixed64 hash = 4;
  google.protobuf.Timestamp at = 5;
  repeated Part parts = 6;
  map<string, Kind> tags = 7;
  bytes blob = 8;
}
"""
COUNT = 3000


def install():
    """Lays the package out as the wheel does, for this process and those that it starts."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    subprocess.run([ROOT / "tools/bazel", "build", "//bindings/python:package"], check=True)
    shutil.copytree(ROOT / "bindings/python/pbwalk", folder / "pbwalk")
    shutil.copy(ROOT / "bazel-bin/bindings/python/pbwalk/_core.abi3.so", folder / "pbwalk")
    shutil.copy(ROOT / "bindings/python/pyspark_pbwalk.py", folder)
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = f"{folder}{os.pathsep}{ROOT}"


install()


def number(tag, value):
    return varint(tag << 3) + varint(value)


def reading(id):
    """Its bytes and its row. One in seven holds TFRecord frames of readings that are no rows."""
    blob = tfrecord(number(1, 10**6)) * 9 if id % 7 == 0 else b""
    row = {
        "id": id,
        "kind": ["SENSOR", "GAUGE", "2"][id % 3],
        "rare": 5 if id == COUNT - 1 else None,
        "hash": 2**64 - 1 - id,
        "at": 1_700_000_000 + id,
        "parts": [{"kind": "GAUGE", "size": 2**32 - 1}] * (id % 2),
        "tags": {"a": "GAUGE"},
        "blob": blob,
    }
    parts = [
        number(1, id),
        number(2, id % 3),
        number(3, 5) if row["rare"] else b"",
        b"\x21" + struct.pack("<Q", row["hash"]),
        field(5, number(1, row["at"])),
        field(6, number(1, 1) + number(2, 2**32 - 1)) * (id % 2),
        field(7, field(1, b"a") + number(2, 1)),
        field(8, blob),
    ]
    return b"".join(parts), row


@pytest.fixture(scope="session")
def readings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readings")
    (folder / "reading.proto").write_text(SCHEMA)
    records, rows = zip(*map(reading, range(COUNT)), strict=True)
    path = folder / "large.tfrecord"
    path.write_bytes(b"".join(map(tfrecord, records)))
    options = {"schema": str(folder / "reading.proto"), "type": "Reading"}
    # For five partitions.
    return SimpleNamespace(
        path=str(path), options=options, rows=list(rows), fifth=path.stat().st_size // 5 + 1
    )


def example(**features):
    def entry(name, values):
        packed = field(1, b"".join(map(varint, values)))
        return field(1, field(1, name.encode()) + field(2, field(3, packed)))

    return field(1, b"".join(entry(*each) for each in features.items()))


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """A folder as Spark writes one. Only its last record has "late", and two values of "ids"."""
    folder = tmp_path_factory.mktemp("shards")
    plain = [example(label=[i], ids=[i]) for i in range(200)]
    last = example(label=[200], ids=[1, 2], late=[7])
    (folder / "part-0").write_bytes(b"".join(map(tfrecord, plain[:100])))
    (folder / "part-1").write_bytes(b"")
    (folder / "part-2").write_bytes(gzip.compress(b"".join(map(tfrecord, [*plain[100:], last]))))
    (folder / "_SUCCESS").write_text("done")
    (folder / ".part-0.crc").write_text("crc")
    rows = [{"ids": [i], "label": i, "late": None} for i in range(200)]
    return SimpleNamespace(path=str(folder), rows=[*rows, {"ids": [1, 2], "label": 200, "late": 7}])


@pytest.fixture
def manual(monkeypatch):
    """Gives the block of docs/tables.md that has some words, to run among the samples."""
    monkeypatch.chdir(ROOT / "tests/data/samples")
    blocks = (ROOT / "docs/tables.md").read_text().split("```")
    return lambda words: next(
        block.removeprefix("python") for block in blocks[1::2] if words in block
    )
