"""Puts the module within reach of the tests."""

import sys

from tests.support.cli import ROOT

sys.path.insert(0, str(ROOT / "bindings/python"))
