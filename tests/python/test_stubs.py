"""The stub of the extension names what the extension has."""

import ast
from pathlib import Path

from pbwalk import _core


def test_the_stub_is_complete():
    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared | {"version"} == {name for name in dir(_core) if not name.startswith("_")}
