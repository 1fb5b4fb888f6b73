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


def for_each_file(check):
    assert len(FILES) == 506
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda each: check(*each), FILES)
        assert [path for (_, path), ok in zip(FILES, results, strict=True) if not ok] == []


@pytest.mark.parametrize("flags", FLAGS)
def test_equals_protoc(flags):
    for_each_file(lambda root, path: compare("-I", root, path, *flags.split()))


def test_a_descriptor_set_passes_through_unchanged(tmp_path):
    def check(root, path):
        name = path.relative_to(root)
        flags = ["--include_imports", "--include_source_info"]
        first = tmp_path / f"{root.name}-{str(name).replace('/', '-')}.pb"
        pbwalk("compile", "-I", root, name, *flags, "-o", first)
        again = pbwalk("compile", f"--descriptor_set_in={first}", name, *flags, binary=True)
        is_same = again == first.read_bytes()
        first.unlink()
        return is_same

    for_each_file(check)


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
