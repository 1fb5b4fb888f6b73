"""What `edit` does to files: formats, streams and safety."""

import gzip
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import onnx
import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, run

RENAME = '.graph.name = "net"'


@pytest.fixture
def model(tmp_path):
    return shutil.copyfile(SAMPLES / "control_flow.onnx", tmp_path / "model.onnx")


def test_in_place_keeps_permissions(model):
    expected = onnx.load(model)
    expected.graph.name = "net"
    model.chmod(0o640)
    pbwalk("edit", RENAME, model, "--in-place")
    assert model.read_bytes() == expected.SerializeToString()
    assert model.stat().st_mode & 0o777 == 0o640


def test_a_failure_leaves_the_original(model):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    before = model.read_bytes()
    assert "int64" in failure("edit", RENAME + ' | .ir_version = "x"', model, "--in-place")
    assert "cannot write" in failure("edit", RENAME, model, "--in-place", preexec_fn=fill_disk)
    assert model.read_bytes() == before
    assert list(model.parent.iterdir()) == [model]


def test_a_kill_leaves_the_original(model):
    """The input is a pipe that stays open, so the kill comes while the output is being written."""
    before = model.read_bytes()
    record = pbwalk("convert", model, "--to", "binary", "--to-framing", "delimited", binary=True)
    arguments = ["edit", RENAME, "-t", "onnx.ModelProto", "--framing", "delimited", "-o", model]
    with subprocess.Popen([os.environ["PBWALK"], *arguments], stdin=subprocess.PIPE) as process:
        process.stdin.write(record * 10_000)
        process.stdin.flush()
        written = re.search(r"wchar: (\d+)", Path(f"/proc/{process.pid}/io").read_text())
        process.kill()
    assert int(written[1]) > len(before)
    assert model.read_bytes() == before
    assert list(model.parent.iterdir()) == [model]


def test_a_destination_is_needed(model):
    assert "--in-place" in failure("edit", RENAME, model)


@pytest.mark.parametrize(
    ("expression", "remark"),
    [
        ('(.graph.node[] | select(.name == "none") | .name) = "x"', "matched nothing"),
        ("del(.model_version)", "matched nothing"),
        ('.graph.name = "control_flow"', "changed nothing"),
    ],
)
def test_no_change_is_told_and_gives_the_same_file(model, expression, remark):
    result = run("edit", expression, model, "-o", model.parent / "same.onnx")
    assert result.returncode == 0
    assert remark in result.stderr.decode()
    assert (model.parent / "same.onnx").read_bytes() == model.read_bytes()


@pytest.mark.parametrize("name", ["convnet_frozen.pbtxt", "convnet.meta", "trees.tfrecord"])
def test_an_edit_of_nothing_copies_any_format(name):
    copy = pbwalk("edit", ".. |= .", SAMPLES / name, "-o", "-", binary=True)
    assert copy == (SAMPLES / name).read_bytes()


def test_text_keeps_its_comments_or_when_asked_only_its_head(tmp_path):
    path = tmp_path / "model.txtpb"
    command = ["edit", ".ir_version += 1", path, "-t", "onnx.ModelProto", "--in-place"]
    path.write_bytes(b'\xef\xbb\xbf# A model.\r\n\r\nir_version: 3\r\ndomain: "#"\r\n')
    pbwalk(*command)
    assert path.read_bytes() == b'\xef\xbb\xbf# A model.\r\n\r\nir_version: 4\r\ndomain: "#"\r\n'
    path.write_text("ir_version: 3  # Old.\n")
    pbwalk(*command)
    assert path.read_text() == "ir_version: 4  # Old.\n"
    pbwalk(*command, "--drop-comments")
    assert path.read_text() == "ir_version: 5\n"


@pytest.mark.parametrize("key", ["producerName", "producer_name"])
@pytest.mark.parametrize("style", [{"indent": 4}, {"indent": "\t"}, {"separators": ",:"}])
def test_json_keeps_its_spelling_and_indentation(tmp_path, key, style):
    path = tmp_path / "model.json"
    path.write_text(json.dumps({key: "a", "graph": {"name": "old"}}, **style) + "\n")
    pbwalk("edit", RENAME, path, "-t", "onnx.ModelProto", "--in-place")
    assert path.read_text() == json.dumps({key: "a", "graph": {"name": "net"}}, **style) + "\n"


def test_json_lines_that_do_not_change_are_copied():
    lines = '{ "name": "a" }\n{"name":"b"}\n'
    options = ["-t", "onnx.NodeProto", "--from", "json", "--framing", "lines", "-o", "-"]
    edited = pbwalk("edit", '.name |= sub("b"; "c")', *options, stdin=lines)
    assert edited == lines.replace("b", "c")


def test_records_are_edited_and_dropped_in_a_compressed_stream(tmp_path):
    ids = ".features.feature.id.int64_list.value[0]"
    path = tmp_path / "out.tfrecord.gz"
    pbwalk("edit", f"select({ids} < 3) | {ids} += 10", SAMPLES / "trees.tfrecord.gz", "-o", path)
    plain = gzip.decompress(path.read_bytes())
    assert pbwalk("query", ids, "-t", "tensorflow.Example", stdin=plain).split() == [
        "10",
        "11",
        "12",
    ]


def test_hinted_bytes_are_edited_as_what_they_hold(tmp_path):
    variable = ".collection_def.trainable_variables.bytes_list.value[0]"
    path = tmp_path / "new.meta"
    pbwalk("edit", f'{variable}.variable_name = "w:0"', SAMPLES / "convnet.meta", "-o", path)
    written = pbwalk("query", variable, path, "--no-hints", "--to", "binary", binary=True)
    assert written.startswith(b"\x0a\x03w:0\x12")


def test_external_data_that_is_left_behind_is_told(tmp_path):
    command = ["edit", RENAME, SAMPLES / "mlp_external.onnx", "-o", tmp_path / "moved.onnx"]
    assert b"mlp_external.onnx.data" in run(*command).stderr
    shutil.copyfile(SAMPLES / "mlp_external.onnx.data", tmp_path / "mlp_external.onnx.data")
    assert run(*command).stderr == b""
    assert (tmp_path / "moved.onnx").stat().st_size == (
        SAMPLES / "mlp_external.onnx"
    ).stat().st_size


def test_dropped_records_are_counted_and_never_all_in_place(tmp_path):
    path = shutil.copyfile(SAMPLES / "trees.tfrecord", tmp_path / "t.tfrecord")
    before = path.read_bytes()
    for destination in [["--in-place"], ["-o", path]]:
        assert "every record" in failure("edit", "empty", path, *destination)
        assert path.read_bytes() == before
    assert b"dropped 20 of 20" in run("edit", "empty", path, "-o", tmp_path / "none").stderr
    keep = "select(.features.feature.id.int64_list.value[0] < 3)"
    assert b"dropped 17 of 20 records" in run("edit", keep, path, "--in-place").stderr


def test_skipped_records_count_as_dropped(tmp_path):
    path = tmp_path / "n.jsonl"
    path.write_text('{"name":"a"}\n{"name":1}\n')
    result = run("edit", ".", path, "-t", "onnx.NodeProto", "--skip-corrupt", "--in-place")
    assert b"dropped 1 of 2 records" in result.stderr
    assert path.read_text() == '{"name":"a"}\n'


@pytest.mark.parametrize(
    ("kind", "known", "unknown"),
    [("json", '{"name":"a"}', '{"name":"a","zz":1}'), ("text", 'name: "a"', 'name: "a" zz: 1')],
)
def test_losing_unknown_keys_is_told(kind, known, unknown):
    options = ["-t", "onnx.NodeProto", "--from", kind, "--ignore-unknown", "-o", "-"]
    assert b"deletes what" in run("edit", '.name = "b"', *options, stdin=unknown).stderr
    assert run("edit", '.name = "b"', *options, stdin=known).stderr == b""
    assert b"deletes what" not in run("edit", ".", *options, stdin=unknown).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.binpb.gz", gzip.compress(b"\x1a\x01a", compresslevel=0, mtime=7)),
        ("n.jsonl", b'\n{"name":"a"}\n\n{"name":"b"}'),
    ],
    ids=["gzip", "lines"],
)
def test_no_change_keeps_the_packaging(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    pbwalk("edit", ".", tmp_path / name, "-t", "onnx.NodeProto", "-o", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content


@pytest.mark.parametrize(
    ("source", "name", "broken"),
    [
        ("control_flow.onnx", "x.pbtxt", "format"),
        ("convnet_frozen.pbtxt", "x.pb", "format"),
        ("convnet_frozen.pb", "x.tfrecord", "framing"),
        ("trees.tfrecord", "x.tfrecord.gz", "compression"),
        ("trees.tfrecord.gz", "x.tfrecord", "compression"),
        ("trees.tfrecord.gz", "x.tfrecord.gz", None),
        ("control_flow.onnx", "x.pb", None),
    ],
)
def test_a_misleading_name_is_told(tmp_path, source, name, broken):
    told = run("edit", ".", SAMPLES / source, "-o", tmp_path / name).stderr.decode()
    assert re.findall(r"has the input's (\w+)", told) == ([broken] if broken else [])


@pytest.mark.parametrize(("before", "after"), [(0o600, 0o600), (0o666, 0o644), (0o440, 0o640)])
def test_a_new_file_is_as_private_as_the_input(model, before, after):
    model.chmod(before)
    pbwalk("edit", RENAME, model, "-o", model.parent / "new.onnx", umask=0o022)
    assert (model.parent / "new.onnx").stat().st_mode & 0o777 == after


def test_a_comment_that_ends_the_file_is_its_head():
    options = ["-t", "onnx.NodeProto", "--from", "text", "-o", "-"]
    assert pbwalk("edit", '.name = "a"', *options, stdin="# note") == '# note\nname: "a"\n'


@pytest.mark.parametrize(
    ("type_name", "text"),
    [
        ("onnx.ModelProto", '{"graph":{"node":[{},{"op_type":"A"}]}}'),
        ("onnx.ModelProto", '{"graph":{"node":[{},{"opType":"A"}]}}'),
        ("tensorflow.Example", '{"features":{"feature":{"bytes_list":{"floatList":{}},"A":{}}}}'),
        ("tensorflow.Example", '{"features":{"feature":{"bytesList":{"float_list":{}},"A":{}}}}'),
    ],
)
def test_json_is_spelt_as_its_nested_fields_are(type_name, text):
    expression = '(find("onnx.NodeProto").op_type | values) = "B"'
    if "Example" in type_name:
        expression = ".features.feature |= (.B = .A | del(.A))"
    edited = pbwalk("edit", expression, "-t", type_name, "--from", "json", "-o", "-", stdin=text)
    assert json.loads(edited) == json.loads(text.replace('"A"', '"B"'))
