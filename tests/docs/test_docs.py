"""Runs every ```console block of the manual, and follows every link."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES, pbwalk

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def is_complete(command):
    if command.endswith(("\\", "|")):
        return False
    check = subprocess.run(["bash", "-n", "-c", command], capture_output=True)
    return check.returncode == 0 and not check.stderr


def steps(block):
    """Each command, with the lines that it must print."""
    lines = block.splitlines()
    while lines:
        command = lines.pop(0)
        assert command.startswith("$ "), command
        while not is_complete(command[2:]):
            command += "\n" + lines.pop(0)
        output = []
        while lines and not lines[0].startswith("$ "):
            output.append(lines.pop(0))
        yield command[2:], output


def matches(expected, actual):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n"
        for line in expected
    )
    return re.fullmatch(pattern, actual if actual.endswith("\n") or not actual else actual + "\n")


def blocks(page):
    return BLOCK.findall(page.read_text())


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(language == "console" for language, _, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_commands_print_what_the_page_says(page, tmp_path):
    """A block whose language is followed by a file name is saved under that name."""
    folder = shutil.copytree(SAMPLES, tmp_path / "samples", copy_function=shutil.copyfile)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/pbwalk").symlink_to(os.environ["PBWALK"])
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    for language, name, block in blocks(page):
        if name:
            (folder / name).write_text(block)
        for command, expected in steps(block) if language == "console" else []:
            actual = subprocess.run(
                ["bash", "-c", command],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ).stdout
            assert matches(expected, actual), f"$ {command}\n{actual}"


def test_the_readmes_first_command_answers():
    (command,) = re.findall(
        r"^tools/bazel run //:pbwalk -- (.*)", PAGES[0].read_text(), re.MULTILINE
    )
    model = onnx.load(ROOT / shlex.split(command)[-1], load_external_data=False)
    assert pbwalk(*shlex.split(command)).split() == [node.op_type for node in model.graph.node]


def test_the_readmes_picture_is_what_its_command_draws(tmp_path):
    (name,) = re.findall(r"`pbwalk size (\S+) --svg size.svg`", PAGES[0].read_text())
    subprocess.run(
        [os.environ["PBWALK"], "size", name, "--svg", tmp_path / "size.svg"],
        cwd=SAMPLES,
        check=True,
    )
    assert (tmp_path / "size.svg").read_text() == (ROOT / "docs/size.svg").read_text()


def test_pictures_exist():
    pictures = [
        page.parent / name
        for page in PAGES
        for name in re.findall(r"!\[.*\]\((.*)\)", page.read_text())
    ]
    assert pictures and all(picture.exists() for picture in pictures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_other_pages_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for target, anchor in re.findall(r"\]\(([^)#:]*\.md|)(?:#([^)]*))?\)", prose):
        other = Path(os.path.normpath(page.parent / target)) if target else page
        assert other in PAGES, target
        headings = re.findall(r"^#+ (.*)", other.read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert not anchor or anchor in anchors, f"{target}#{anchor}"
