"""Another Bazel workspace builds against the last commit, fetched by a local git URL.

It compiles the engine again, so run it by itself: pytest tests/release/test_downstream.py
"""

import re
import shutil
import subprocess

import onnx

from tests.support.cli import ROOT, SAMPLES


def test_the_documented_workspace_builds(tmp_path):
    page = (ROOT / "docs/installing.md").read_text()
    workspace, build = re.findall(r"```starlark\n(.*?)```", page, re.DOTALL)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    workspace = workspace.replace("file:///path/to/pbwalk", ROOT.as_uri()).replace("COMMIT", commit)
    (tmp_path / "WORKSPACE").write_text(workspace)
    (tmp_path / "BUILD").write_text(build)
    shutil.copy(ROOT / "tests/release/count_nodes.c", tmp_path)

    model = SAMPLES / "control_flow.onnx"
    bazel = [ROOT / "tools/bazel", "--batch", f"--output_base={tmp_path / 'output'}"]
    (tmp_path / ".bazelignore").write_text("output\n")
    flags = ["--noenable_bzlmod", "--noincompatible_sandbox_hermetic_tmp"]  # For a cache in /tmp.
    command = [*bazel, "run", *flags, ":count_nodes", "--", model]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert output == f"onnx.ModelProto {len(onnx.load(model).graph.node)}\n"
