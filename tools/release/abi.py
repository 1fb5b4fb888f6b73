#!/usr/bin/env python3
"""Prints the binary interface that pbwalk.h declares: calls, struct layouts and enum values.

After adding to the API:  tools/release/abi.py include > tools/release/abi.txt
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def describe_calls(include: Path, folder: Path) -> list[str]:
    listing = folder / "calls"
    run("gcc", "-fsyntax-only", "-aux-info", listing, "-I", include, "-xc", include / "pbwalk.h")
    calls = re.findall(r"extern (.*?)\s*\b(pbw_\w+) (\(.*\));", listing.read_text())
    return [f"call {name} {parameters} -> {result}" for result, name, parameters in calls]


def layout_statements(header: str) -> list[str]:
    """C statements that print a line for each struct, member and enum value."""
    statements = []
    for kind, name, body in re.findall(r"\b(struct|enum) (pbw_\w+) \{(.*?)\}", header, re.DOTALL):
        if kind == "enum":
            for value in re.findall(r"(?:^|,)\s*(\w+)", body):
                statements.append(f'printf("enum {name} {value} = %d\\n", {value});')
            continue
        statements.append(f'printf("struct {name} size %zu\\n", sizeof(struct {name}));')
        for declaration in (" ".join(text.split()) for text in body.split(";")[:-1]):
            member = re.search(r"\(\*(\w+)\)|(\w+)(\[.*\])?$", declaration)
            assert member, declaration
            offset = f"offsetof(struct {name}, {member[1] or member[2]})"
            statements.append(f'printf("struct {name} at %4zu: {declaration}\\n", {offset});')
    return statements


def describe_layouts(include: Path, folder: Path) -> list[str]:
    header = run("gcc", "-E", "-P", "-I", include, "-xc", include / "pbwalk.h")
    statements = "\n".join(layout_statements(header))
    source = folder / "layouts.c"
    source.write_text(f"#include <pbwalk.h>\n#include <stdio.h>\nint main(void) {{{statements}}}\n")
    run("gcc", "-I", include, source, "-o", folder / "layouts")
    return run(folder / "layouts").splitlines()


def describe(include: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        return sorted(describe_calls(include, Path(name)) + describe_layouts(include, Path(name)))


if __name__ == "__main__":
    print("\n".join(describe(Path(sys.argv[1]))))
