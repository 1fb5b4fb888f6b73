"""External data is read on demand, and only from inside the model's folder."""

import json
import os
import struct
import subprocess

import pytest
from onnx import TensorProto, helper

from tests.support.cli import SAMPLES, failure, pbwalk, run

VALUES = ".graph.initializer[0] | elements"


def save(path, location, **entries):
    tensor = TensorProto(name="w", data_type=TensorProto.INT32, dims=[2], data_location=1)
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    model = helper.make_model(helper.make_graph([], "g", [], [], [tensor]))
    path.write_bytes(model.SerializeToString())
    return path


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with other data beside it."""
    for name, values in [("model/sub", (1, 2)), ("model-other", (777001, 777002))]:
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "w.bin").write_bytes(struct.pack("<2i", *values))
    folder = tmp_path / "model"
    (folder / "inside").symlink_to("sub/w.bin")
    (folder / "outside").symlink_to("../model-other/w.bin")
    (folder / "elsewhere").symlink_to("../model-other")
    (folder / "pointer").write_text("version https://git-lfs.github.com/spec/v1\nsize 8\n")
    (folder / "empty").touch()
    os.mkfifo(folder / "pipe")
    return folder


@pytest.mark.parametrize("location", ["sub/w.bin", "./sub//w.bin", "sub/../sub/w.bin", "inside"])
def test_a_location_inside_the_folder_is_read(folder, location):
    save(folder / "m.onnx", location)
    assert json.loads(pbwalk("query", VALUES, "m.onnx", cwd=folder)) == [1, 2]


def test_the_folder_itself_may_be_a_link(folder):
    save(folder / "m.onnx", "sub/w.bin")
    (folder.parent / "link").symlink_to(folder)
    assert json.loads(pbwalk("query", VALUES, folder.parent / "link/m.onnx")) == [1, 2]


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("../model-other/w.bin", {}, "its path leaves the model's folder"),
        ("sub/../../model-other/w.bin", {}, "its path leaves"),
        ("{root}/model-other/w.bin", {}, "its path leaves"),
        ("outside", {}, "a link leads it out"),
        ("elsewhere/w.bin", {}, "a link leads it out"),
        ("sub/w.bin\0x", {}, "cannot read external data"),
        ("pipe", {}, "not a regular file"),
        (".", {}, "not a regular file"),
        ("absent", {}, "no such file"),
        ("empty", {}, '"empty" has 0'),
        ("pointer", {"length": 8}, "Git LFS pointer"),
        ("", {}, "has no location"),
        (
            "sub/w.bin",
            {"offset": 4, "length": 8},
            "has 8 bytes, but the tensor needs it to have 12",
        ),
        ("sub/w.bin", {"offset": 4}, 'need 8 bytes, but "sub/w.bin" has 4'),
        ("sub/w.bin", {"offset": -4}, "is not a number of bytes"),
        ("sub/w.bin", {"length": 2**64 + 8}, "is not a number of bytes"),
    ],
)
def test_any_other_is_refused_with_the_reason(folder, location, entries, message):
    model = save(folder / "m.onnx", location.format(root=folder.parent), **entries)
    assert message in failure("query", VALUES, model)
    assert message in pbwalk("check", model, status=1)
    shown = pbwalk("show", model)
    assert "# not decoded: " in shown
    assert message in shown
    assert "777001" not in shown


def test_saving_does_not_read_tensors_that_cannot_be_external(tmp_path):
    cut_node = b"\x0a\x04\x2a\x02\x0a\x7f"
    (tmp_path / "a.pb").write_bytes((SAMPLES / "convnet_frozen.pb").read_bytes() + cut_node)
    edit = ["edit", "-t", "tensorflow.GraphDef", ".versions.producer = 5", tmp_path / "a.pb"]
    assert run(*edit, "-o", tmp_path / "b.pb").returncode == 0
    assert cut_node in (tmp_path / "b.pb").read_bytes()


def test_standard_input_has_no_folder(folder):
    data = save(folder / "m.onnx", "sub/w.bin").read_bytes()
    assert "has no folder" in failure(
        "query", VALUES, "-t", "onnx.ModelProto", stdin=data, cwd=folder
    )
    pbwalk("check", stdin=data)


def test_diff_reads_the_data_of_models_whose_own_bytes_are_equal(folder):
    a = save(folder / "sub/m.onnx", "w.bin")
    b = save(folder.parent / "model-other/m.onnx", "w.bin")
    assert "2 of 2 elements differ, by at most 777000" in pbwalk("diff", a, b, status=1)
    (b.parent / "w.bin").unlink()
    assert "no such file" in pbwalk("diff", a, b, status=1)
    (a.parent / "w.bin").unlink()
    result = run("diff", a, b)
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"not compared" in result.stderr


SAVING = pytest.mark.parametrize(
    "command", [["edit", '.graph.name = "h"'], ["convert", "--to", "binary"]], ids=lambda c: c[0]
)


@SAVING
@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (None, b"not in its folder"),
        (b"", b"not the original's"),
        (struct.pack("<2i", 1, 3), b"not the original's"),
        (struct.pack("<2i", 1, 2), None),
    ],
)
def test_saving_warns_if_it_leaves_the_data_behind(folder, command, content, warning):
    model = save(folder / "sub/m.onnx", "w.bin")
    assert run(*command, model, "-o", folder / "sub/near.onnx").stderr == b""
    if content is not None:
        (folder / "w.bin").write_bytes(content)
    far = run(*command, model, "-o", folder / "far.onnx")
    assert far.returncode == 0
    assert (far.stderr.count(warning) == 1) if warning else not far.stderr


@SAVING
def test_without_the_original_the_size_still_tells(folder, command):
    data = save(folder / "m.onnx", "empty", length=8).read_bytes()
    assert b"too short" in run(*command, "-o", folder / "n.onnx", stdin=data).stderr


def test_printing_into_a_file_spares_only_data_that_is_there(folder):
    model = save(folder / "m.onnx", "sub/w.bin")
    command = [os.environ["PBWALK"], "query", ".graph.name", model]
    with open(folder / "sub/w.bin", "ab") as data:
        refused = subprocess.run(command, stdout=data, stderr=subprocess.PIPE)
    assert b"would destroy" in refused.stderr
    with open(folder / "sub/w.bin", "wb") as emptied:
        subprocess.run(command, stdout=emptied, check=True)


@SAVING
@pytest.mark.parametrize("output", ["sub/w.bin", "inside"])
def test_saving_over_the_data_is_refused(folder, command, output):
    model = save(folder / "m.onnx", "sub/w.bin")
    assert "would destroy" in failure(*command, model, "-o", folder / output)
    assert json.loads(pbwalk("query", VALUES, model)) == [1, 2]
