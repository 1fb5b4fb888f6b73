"""The extension has what its stub names, and needs only the stable ABI."""

import ast
import re
import subprocess
import sysconfig
from pathlib import Path

from pbwalk import _core


def test_the_stub_is_complete():
    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared | {"version", "names"} == {
        name for name in dir(_core) if not name.startswith("_")
    }


def test_it_imports_only_what_the_limited_api_declares():
    macros = ["-DPy_LIMITED_API=0x030B0000", "-DPY_SSIZE_T_CLEAN"]
    preprocess = ["gcc", "-E", *macros, "-I", sysconfig.get_path("include")]
    limited = subprocess.check_output([*preprocess, "-"], input="#include <Python.h>", text=True)
    imported = subprocess.check_output(["nm", "-D", "-u", "-j", _core.__file__], text=True)
    pattern = re.compile(r"\b_?Py\w+")
    assert "PyModuleDef_Init" in imported
    assert not set(pattern.findall(imported)) - set(pattern.findall(limited))
