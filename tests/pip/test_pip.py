"""pip installs the module and the command, which then work outside the checkout.

These tests run Bazel, so Bazel cannot run them: .ci/run does, with the oracles' Python.
"""

import os
import shutil
import subprocess
import sys
import tarfile

import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
SCRIPT = """
import onnx, pbwalk, importlib.resources, sys
assert pbwalk.__file__.startswith(sys.prefix)
assert importlib.resources.files(pbwalk).joinpath("py.typed").is_file()
model = pbwalk.load("model.onnx")
assert onnx.load_from_string(model.serialize()) == onnx.load("model.onnx")
print(*model.query(".graph.node[].op_type"))
"""


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_and_use(requirement, folder):
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env", cwd=folder)
    python = folder / "env/bin/python"
    run(python, "-m", "pip", "install", *OFFLINE, requirement, cwd=folder)
    model = shutil.copyfile(SAMPLES / "control_flow.onnx", folder / "model.onnx")
    expected = [node.op_type for node in onnx.load(model).graph.node]
    assert run(python, "-c", SCRIPT, cwd=folder).split() == expected
    query = ["query", "-r", ".graph.node[].op_type", model]
    assert run(folder / "env/bin/pbwalk", *query, cwd=folder).split() == expected
    assert list(folder.glob("env/lib/*/site-packages/pbwalk-*.dist-info/licenses/onnx/*"))


def test_a_wheel_built_here(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("pbwalk-*-cp311-abi3-*.whl")
    install_and_use(wheel, tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_git_url(tmp_path):
    """The repository is made from the source distribution, which is thus shown to be whole."""
    script = f"import build_backend; print(build_backend.build_sdist({str(tmp_path)!r}))"
    name = run(sys.executable, "-c", script, cwd=ROOT / "tools/wheel").strip()
    with tarfile.open(tmp_path / name) as sdist:
        sdist.extractall(tmp_path, filter="tar")
    source = tmp_path / name.removesuffix(".tar.gz")
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init"], ["add", "--force", "."], [*identity, "commit", "-m", "Source"]:
        run("git", *command, cwd=source)
    install_and_use(f"git+{source.as_uri()}", tmp_path)
