"""What pip calls (PEP 517): Bazel builds the extension and the command, and this packs them."""

import base64
import hashlib
import io
import platform
import re
import subprocess
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = "bindings/python/pbwalk"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
(VERSION,) = re.findall(r'define PBW_VERSION "(.*)"', (ROOT / "include/pbwalk/base.h").read_text())
STEM = f"{PROJECT['name']}-{VERSION}"
# tools/build/old_glibc.bzl makes these true. The second is the first's name for pip before 20.3.
PLATFORMS = [f"{policy}_{platform.machine()}" for policy in ("manylinux_2_17", "manylinux2014")]
PYTHON = "cp311-abi3"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    sources = sorted(path for path in (ROOT / PACKAGE).iterdir() if path.is_file())
    files = {f"pbwalk/{path.name}": path.read_bytes() for path in sources}
    files["pyspark_pbwalk.py"] = (ROOT / PACKAGE).with_name("pyspark_pbwalk.py").read_bytes()
    with _built("//bindings/python:package", "//tools/release") as outputs:
        files["pbwalk/_core.abi3.so"] = (outputs / PACKAGE / "_core.abi3.so").read_bytes()
        files.update(_from_release(outputs / "tools/release/pbwalk.tar.gz"))
    files[f"{STEM}.dist-info/METADATA"] = _metadata()
    tags = "".join(f"Tag: {PYTHON}-{each}\n" for each in PLATFORMS)
    files[f"{STEM}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: pbwalk\nRoot-Is-Purelib: false\n{tags}".encode()
    )
    record = f"{STEM}.dist-info/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()

    wheel_name = f"{STEM}-{PYTHON}-{'.'.join(sorted(PLATFORMS))}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / wheel_name, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data.startswith(b"\x7fELF") else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel_name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the files that git tracks."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    sdist_name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory) / sdist_name, "w:gz") as sdist:
        for name in tracked.split("\0")[:-1]:
            sdist.add(ROOT / name, f"{STEM}/{name}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(_metadata())
        sdist.addfile(entry, io.BytesIO(_metadata()))
    return sdist_name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Without this, pip would build everything just to learn the name."""
    folder = Path(metadata_directory) / f"{STEM}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_bytes(_metadata())
    return folder.name


@contextmanager
def _built(*targets: str) -> Iterator[Path]:
    """The folder of Bazel's outputs, once the targets are built."""
    bazel = str(ROOT / "tools/bazel")
    if (ROOT / "bazel-bin").is_dir():
        subprocess.run([bazel, "build", *targets], cwd=ROOT, check=True)
        yield ROOT / "bazel-bin"
        return
    # Most likely pip's temporary clone, for which no server or output should stay behind.
    with tempfile.TemporaryDirectory() as scratch:
        startup = ["--batch", f"--output_base={scratch}/base"]
        links = f"--symlink_prefix={scratch}/"
        subprocess.run([bazel, *startup, "build", links, *targets], cwd=ROOT, check=True)
        yield Path(scratch) / "bin"


def _from_release(path: Path) -> Iterator[tuple[str, bytes]]:
    """The command, and the licences of what it and the extension contain."""
    places = {
        f"{STEM}/bin/": f"{STEM}.data/scripts/",
        f"{STEM}/share/licenses/pbwalk/": f"{STEM}.dist-info/licenses/",
    }
    with tarfile.open(path) as release:
        for member in release:
            for source, target in places.items():
                if member.name.startswith(source) and (content := release.extractfile(member)):
                    yield target + member.name.removeprefix(source), content.read()


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    lines += [f"Classifier: {each}" for each in PROJECT["classifiers"]]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"' for each in requirements]
    return "\n".join([*lines, "", (ROOT / PROJECT["readme"]).read_text()]).encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
