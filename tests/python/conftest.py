"""Puts the module within reach of the tests, and of the processes that they start."""

import os
import sys

from tests.support.cli import ROOT

PACKAGE_ROOT = str(ROOT / "bindings/python")
sys.path.insert(0, PACKAGE_ROOT)
os.environ["PYTHONPATH"] = PACKAGE_ROOT + os.pathsep + os.environ["PYTHONPATH"]
