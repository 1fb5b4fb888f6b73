"""pbwalk check."""

import contextlib
import gzip

import onnx
import pytest
from google.protobuf import text_format
from onnx import TensorProto, helper

from tests.records.records import SCHEMA, field, item, tfrecord
from tests.support.cli import SAMPLES, pbwalk, run

OLD_SCHEMA = """
syntax = "proto2";
message Box { optional Lid lid = 1; optional string label = 2; }
message Lid { required int32 width = 1; required int32 depth = 2; }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    (tmp_path / "box.proto").write_text(OLD_SCHEMA)
    return tmp_path


def check_item(data, *flags, status=0):
    return pbwalk("check", "-s", "shop.proto", *flags, stdin=data, status=status)


def check_box(data, *flags, status=0):
    return pbwalk("check", "-s", "box.proto", "-t", "Box", *flags, stdin=data, status=status)


def test_a_line_for_each_file():
    assert pbwalk("check", "control_flow.onnx", "trees.tfrecord.gz", cwd=SAMPLES) == (
        "control_flow.onnx: ok (onnx.ModelProto)\n"
        "trees.tfrecord.gz: ok (tensorflow.Example, 20 records)\n"
    )
    assert pbwalk("check", "-q", SAMPLES / "convnet.meta") == ""


def test_bad_utf8_has_its_offset_and_path():
    data = item("a", 1) + field(3, item("b", 1)) + field(3, field(1, b"c\xff"))
    assert f"byte {len(data) - 1}, .parts[1].name: " in check_item(data, status=1)


def test_proto2_allows_bad_utf8_unless_strict():
    assert "not valid UTF-8, which the schema allows: .label, byte 2" in check_box(
        field(2, b"\xff")
    )
    check_box(field(2, b"\xff"), "--strict", status=1)


def test_required_fields_may_come_from_a_merge():
    assert "lid.depth" in check_box(field(1, b"\x08\1"), status=1)
    check_box(field(1, b"\x08\1") + field(1, b"\x10\1"))


def test_unknown_fields_are_reported_but_are_no_fault():
    data = item("a", 1) + field(3, item("b", 1) + field(9, b"")) + field(8, b"")
    assert "2 unknown fields, the first number 9 in .parts[0], byte 12\n" in check_item(data)
    check_item(data, "--strict", status=1)


def test_every_bad_record_is_reported():
    good = tfrecord(item("a", 1))
    data = good + good[:-1] + b"?" + tfrecord(b"\x0a\x09") + good + good[:-2]
    lines = check_item(data, status=1).splitlines()
    assert [line.split(",")[0] for line in lines[:3]] == [f"<stdin>: record {n}" for n in (2, 3, 5)]
    assert lines[3:] == ["<stdin>: 3 faults (shop.Item, 5 records)"]
    assert check_item(data, "--limit", 1) == "<stdin>: ok (shop.Item, 1 record)\n"


def test_a_fault_in_text_has_its_line():
    assert check_item('name: "a"\ncount: x\n', status=1).startswith("<stdin>:2:8: ")


def test_a_file_that_cannot_be_read_is_an_error_and_the_others_are_checked(folder):
    (folder / "\x1b[2J.onnx").write_bytes((SAMPLES / "control_flow.onnx").read_bytes())
    result = run("check", "missing", "\x1b[2J.onnx")
    assert result.returncode == 2 and b"missing" in result.stderr
    assert b": ok" in result.stdout and b"\x1b" not in result.stdout


MODEL = (SAMPLES / "control_flow.onnx").read_bytes()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-8] + bytes(8), lambda data: data[:-4], lambda data: data + b"\n"],
)
def test_damage_after_the_compressed_message_is_blamed_on_no_field(damage):
    data = damage(gzip.compress(MODEL))
    assert pbwalk("check", stdin=data, status=1).startswith(f"<stdin>: byte {len(MODEL)}: ")
    assert "!! damaged" in pbwalk("show", "--salvage", stdin=data, status=1).splitlines()[-1]


def test_a_cut_compressed_message_has_its_offset_and_path():
    # A stored block follows gzip's 10 bytes and 5 of its own.
    data = gzip.compress(MODEL, 0)[: 15 + 600]
    assert "byte 600, .graph.node[3].input[0]: " in pbwalk("check", stdin=data, status=1)


def test_a_path_ends_at_a_map_whose_key_is_cut():
    data = field(1, field(5, field(1, b"dtype")))[:-2]
    assert ", .node[0].attr: " in pbwalk("check", "-t", "GraphDef", stdin=data, status=1)


def test_checksums_are_verified_without_a_type():
    good = tfrecord(b"\xff\xd8 no protobuf")
    assert pbwalk("check", stdin=good * 2) == "<stdin>: ok (checksums only, 2 records)\n"
    assert "record 2, " in pbwalk("check", stdin=good + good[:-1] + b"?", status=1)


def test_a_tensor_must_fit_its_shape():
    tensor = TensorProto(data_type=TensorProto.FLOAT, dims=[3], float_data=[1, 2])
    node = helper.make_node("Constant", [], ["w"], value=tensor)
    data = helper.make_model(helper.make_graph([node], "g", [], [])).SerializeToString()
    assert ".graph.node[0].attribute[0].t: the tensor's type and shape need 3 values" in pbwalk(
        "check", stdin=data, status=1
    )
    pbwalk("check", "--no-hints", stdin=data)


def test_a_tensor_is_judged_after_merging():
    parts = [TensorProto(data_type=TensorProto.FLOAT, dims=[2]), TensorProto(float_data=[1, 2])]
    data = b"".join(field(5, part.SerializeToString()) for part in parts)
    pbwalk("check", "-t", "onnx.AttributeProto", stdin=data)


@pytest.mark.parametrize("text", ["\n", " \r\n\t\n", "# hello\n", "{}"])
def test_a_model_file_with_nothing_in_it(folder, text):
    (folder / "m.onnx").write_text(text)
    assert "is empty" in pbwalk("check", "m.onnx", status=1)


def test_a_model_without_a_graph_gets_a_remark(folder):
    (folder / "m.onnx").write_bytes(b"\x08\x07")
    assert ".graph is not set" in pbwalk("check", "m.onnx")
    pbwalk("check", "--strict", "m.onnx", status=1)


def test_the_variables_of_a_saved_model_are_not_passed_over(tmp_path):
    def warning():
        result = run("check", tmp_path)
        assert result.stdout.endswith(b"ok (tensorflow.SavedModel)\n")
        return result.stderr.decode()

    model = (SAMPLES / "classifier_savedmodel/saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(model)
    assert 'variables: "variables.index" is missing' in warning()
    (tmp_path / "variables").mkdir()
    (tmp_path / "variables/variables.index").write_text("a")
    assert '"variables.data-*" is missing' in warning()
    (tmp_path / "variables/variables.data-00000-of-00001").write_text("a")
    assert "does not end as a table does" in pbwalk("check", tmp_path, status=1)
    for name in ["variables.index", "variables.data-00000-of-00001"]:
        data = (SAMPLES / "classifier_savedmodel/variables" / name).read_bytes()
        (tmp_path / "variables" / name).write_bytes(data)
    assert warning() == ""
    (tmp_path / "variables/notes").write_text("a")
    assert "variables: the content of its 1 file is not checked" in warning()


def external(**entries):
    pairs = (f'external_data {{ key: "{k}" value: "{v}" }}' for k, v in entries.items())
    return "data_type: 1 data_location: EXTERNAL " + " ".join(pairs)


@pytest.mark.parametrize(
    ("tensor", "fault"),
    [
        ("dims: 1 float_data: 1", "has no type"),
        ("dims: 1 data_type: 0 float_data: 1", "has no type"),
        ('dims: 1 data_type: 1 float_data: 1 raw_data: "abcd"', 'values in "float_data" too'),
        ("dims: 1 data_type: 1 float_data: 1 int64_data: 1", 'values in "int64_data" too'),
        ("dims: 0 data_type: 1 int32_data: 1", 'values in "int32_data" too'),
        ("dims: 1 float_data: 1 " + external(location="w.bin"), 'values in "float_data" too'),
        ("dims: 0 " + external(location="gone.bin"), "no such file"),
        ("dims: 0 " + external(location="../w.bin"), "leaves the model's folder"),
        ("dims: 1 " + external(location="w.bin", length=4), None),
        ("dims: 0 " + external(location="w.bin", length=0), None),
        ('dims: 0 data_type: 1 raw_data: ""', None),
    ],
)
def test_tensors_are_judged_as_by_the_checker_of_onnx(tmp_path, tensor, fault):
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], []))
    text_format.Parse('name: "w" ' + tensor, model.graph.initializer.add())
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "w.bin").write_bytes(bytes(4))
    assert (fault or "ok") in pbwalk("check", tmp_path / "m.onnx", status=bool(fault))
    with pytest.raises(onnx.checker.ValidationError) if fault else contextlib.nullcontext():
        onnx.checker.check_model(tmp_path / "m.onnx")


@pytest.mark.parametrize(("count", "length"), [(1, 0), (0, 4)])
def test_external_data_has_the_length_of_its_elements(tmp_path, count, length):
    (tmp_path / "t.txtpb").write_text(f"dims: {count} " + external(location="w", length=length))
    (tmp_path / "w").write_bytes(bytes(4))
    output = pbwalk("check", "-t", "onnx.TensorProto", tmp_path / "t.txtpb", status=1)
    assert f"has a length of {length}" in output


@pytest.mark.parametrize(
    ("size", "values", "elements"),
    [
        (0, 'dtype: DT_STRING string_val: ""', "[]"),
        (2, "dtype: DT_FLOAT float_val: [1, 2, 3]", "[1,2]"),
        (1, "dtype: DT_INT64 int64_val: [7, 8]", "[7]"),
    ],
)
def test_tensorflow_ignores_surplus_values(size, values, elements):
    tensor = f"tensor_shape {{ dim {{ size: {size} }} }} {values}"
    assert "ok" in pbwalk("check", "-t", "tensorflow.TensorProto", stdin=tensor)
    output = pbwalk("query", "-c", "elements", "-t", "tensorflow.TensorProto", stdin=tensor)
    assert output == elements + "\n"
