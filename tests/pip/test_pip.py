"""pip installs the module and the command, which then work outside the checkout.

These tests run Bazel, so Bazel cannot run them: .ci/run does, with the oracles' Python.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CLAIMED = re.findall(r"Python :: (3\.\d+)", " ".join(PROJECT["classifiers"]))
# The environments that have the oldest and the newest of those.
PYTHONS = {CLAIMED[0]: "python", CLAIMED[-1]: "wheel"}
MODEL = onnx.load(SAMPLES / "control_flow.onnx")
OPERATORS = [node.op_type for node in MODEL.graph.node]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def environment(name):
    return Path(run(ROOT / "tools/deps/install.sh", name, cwd=ROOT).strip())


def install(requirement, version, folder):
    """Gives the interpreter of a new virtual environment, which has nothing else."""
    base = environment(PYTHONS[version]) / "bin/python"
    run(base, "-m", "venv", "--without-pip", "env", cwd=folder)
    python = folder / "env/bin/python"
    run(base, "-m", "pip", "--python", python, "install", *OFFLINE, requirement, cwd=folder)
    return python


def use(folder, *python):
    for name in "control_flow.onnx", "trees.tfrecord.gz":
        shutil.copy(SAMPLES / name, folder)
    shutil.copy(ROOT / "tests/pip/use.py", folder)
    facts = json.loads(run(*python, "-W", "error", "use.py", cwd=folder))
    assert Path(facts["module"]).is_relative_to(folder)
    assert (facts["operators"], facts["records"], facts["power"]) == (OPERATORS, 40, 2**0.5)
    edited = onnx.load(folder / "edited.onnx")
    assert (edited.doc_string, edited.graph) == ("edited", MODEL.graph)
    query = ["query", "-r", ".graph.node[].op_type", "edited.onnx"]
    assert run(folder / "env/bin/pbwalk", *query, cwd=folder).split() == OPERATORS
    assert list(folder.glob("env/lib/*/site-packages/pbwalk-*.dist-info/licenses/onnx/*"))
    return facts


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, ROOT, cwd=folder)
    (built,) = folder.glob("pbwalk-*-cp311-abi3-*.whl")
    return built


def test_auditwheel_confirms_the_tag(wheel):
    report = run(environment("wheel") / "bin/auditwheel", "show", wheel, cwd=wheel.parent)
    (tag,) = re.findall(
        r'consistent with the following platform tag: "(.*?)"', " ".join(report.split())
    )
    assert tag.startswith("manylinux_2_17_")
    assert wheel.name.endswith(f".{tag}.whl")


@pytest.mark.parametrize("version", PYTHONS)
def test_the_wheel_on_the_oldest_and_the_newest_python(wheel, version, tmp_path):
    assert PROJECT["requires-python"] == f">={CLAIMED[0]}"
    assert use(tmp_path, install(wheel, version, tmp_path))["python"] == version


def test_the_wheel_on_the_oldest_glibc(wheel, tmp_path):
    (libraries,) = environment("glibc").glob("*/sysroot/lib64")
    path = f"{libraries}:{environment('wheel') / 'lib'}"  # The second has what Python itself needs.
    loader = [libraries / "ld-2.17.so", "--library-path", path]
    assert use(tmp_path, *loader, install(wheel, CLAIMED[-1], tmp_path))["libc"] == "glibc 2.17"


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
    use(tmp_path, install(f"git+{source.as_uri()}", CLAIMED[-1], tmp_path))
