"""Every .proto file of the corpus compiles to protoc's bytes; and the revisions of ONNX compare."""

import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.compiler.compare import compare
from tests.support.cli import pbwalk, run

PROTO = Path(os.environ["CORPUS"]) / "proto"
FILES = [(root, path) for root in sorted(PROTO.iterdir()) for path in sorted(root.rglob("*.proto"))]
FLAGS = [
    "",
    "--include_imports",
    "--include_source_info",
    "--include_imports --include_source_info",
    "--include_source_info --retain_options",
]


def refused(root, paths, flags):
    """Compares the files in one run, or in several where their symbols clash."""
    if compare("-I", root, *paths, *flags):
        return []
    if len(paths) == 1:
        return paths
    half = len(paths) // 2
    return refused(root, paths[:half], flags) + refused(root, paths[half:], flags)


@pytest.mark.parametrize("flags", FLAGS)
def test_equals_protoc(flags):
    assert len(FILES) == 506
    for root, group in itertools.groupby(FILES, key=lambda each: each[0]):
        assert refused(root, [path for _, path in group], flags.split()) == []


def test_each_file_alone_equals_protoc_and_passes_through_as_a_descriptor_set(tmp_path):
    flags = ["--include_imports", "--include_source_info"]

    def check(number, root, path):
        name = path.relative_to(root)
        expected = compare("-I", root, name, *flags)
        assert expected, path
        saved = tmp_path / f"{number}.pb"
        saved.write_bytes(expected)
        again = pbwalk("compile", f"--descriptor_set_in={saved}", name, *flags, binary=True)
        assert again == expected, path
        saved.unlink()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check, itertools.count(), *zip(*FILES, strict=True)))


def changes(old, new):
    result = run("compat", PROTO / f"onnx-{old}", PROTO / f"onnx-{new}", "--to", "json")
    return {(each["change"], each["name"]): each["breaks"] for each in json.loads(result.stdout)}


def test_onnx_revisions():
    first = changes("1.3", "1.8")
    assert first["added", "onnx.TensorProto.DataType.BFLOAT16"] == []
    # From an enum to an int32: the same bytes, but a number where JSON and text had a name.
    assert first["retyped", "onnx.TensorProto.data_type"] == ["json", "text"]
    assert "wire" in changes("1.8", "1.3")["removed", "onnx.TensorProto.DataType.BFLOAT16"]
    for old, new in itertools.combinations(["1.3", "1.8", "1.12", "1.16", "1.22"], 2):
        found = changes(old, new)
        assert found
        assert [key for key, breaks in found.items() if "wire" in breaks] == []
