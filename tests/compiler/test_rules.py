"""Each schema of rules.txt gets protoc's verdict and bytes, as source and as a descriptor set."""

from pathlib import Path

import pytest

from tests.compiler.compare import compare
from tests.support.cli import pbwalk

LINES = (Path(__file__).parent / "rules.txt").read_text().splitlines()


def write_files(line, folder):
    """Returns the name of the last one."""
    syntax, text = line.split(" ", 1)
    parts = f" {text} ".replace(" D ", ' import "google/protobuf/descriptor.proto"; ').split("-->")
    for index, part in enumerate(parts):
        own = "2024" if syntax == "UNSTABLE" and index else syntax
        head = f'{"syntax" if own.startswith("proto") else "edition"} = "{own}";'
        (folder / f"{index}.proto").write_text(f"{head}\n{part}\n")
    return f"{len(parts) - 1}.proto"


@pytest.mark.parametrize("line", [line for line in LINES if not line.startswith("#")])
def test_rule(line, tmp_path):
    name = write_files(line, tmp_path)
    flags = ["--include_imports", "--include_source_info"]
    if expected := compare(name, *flags, cwd=tmp_path):
        (tmp_path / "set.pb").write_bytes(expected)
        again = pbwalk(
            "compile", "--descriptor_set_in=set.pb", name, *flags, cwd=tmp_path, binary=True
        )
        assert again == expected


@pytest.mark.parametrize("depth", [31, 32])
@pytest.mark.parametrize("innermost", ["", "map<int32, int32> m = 1;"])
def test_nesting(depth, innermost, tmp_path):
    (tmp_path / "a.proto").write_text("message A {" * depth + innermost + "}" * depth)
    compare("a.proto", cwd=tmp_path)


@pytest.mark.parametrize("name", ["a" * 511, "a" * 512, "a" + ".a" * 100, "a" + ".a" * 101])
def test_package_limits(name, tmp_path):
    (tmp_path / "a.proto").write_text(f"package {name};")
    compare("a.proto", cwd=tmp_path)


@pytest.mark.parametrize(
    "text", ["", "// only\n", "\ufeff/* a */ package a; // b", "\n\n;", "//\0"]
)
def test_bare_files(text, tmp_path):
    (tmp_path / "a.proto").write_text(text)
    compare("a.proto", "--include_source_info", cwd=tmp_path)
