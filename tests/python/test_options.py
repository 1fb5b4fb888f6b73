"""The command's options under the same names, and advice that names them."""

import io
import re
import shutil
import warnings

import numpy
import onnx
import pbwalk
import pytest
from onnx import numpy_helper

from tests.support.cli import SAMPLES

# Bazel gives tests links, and external data is not followed through one.
MODEL = (SAMPLES / "mlp_external.onnx").resolve()
WEIGHTS = numpy.arange(1000, dtype="float32")


def advice_of(action):
    """The keyword arguments that a failure names first."""
    with pytest.raises(pbwalk.Error) as failure:
        action()
    return eval("dict({})".format(re.search(r'\w+="(\\.|[^"])*"', failure.value.message)[0]))


def test_the_advised_import_root_works_whatever_its_name(tmp_path):
    root = tmp_path / 'a "b\\n'
    root.mkdir()
    (tmp_path / "app").mkdir()
    (root / "kind.proto").write_text("enum Kind { B = 2; }")
    (tmp_path / "app/a.proto").write_text(
        'import "kind.proto"; message A { optional Kind kind = 1; }'
    )
    options = {"schema": tmp_path / "app/a.proto", "type": "A"}
    options |= advice_of(lambda: pbwalk.loads(b"\x08\2", **options))
    message = pbwalk.loads(b"\x08\2", **options)
    assert message.kind.name == "B"
    with pytest.raises(pbwalk.Error, match="include= has no effect"):
        pbwalk.loads(b"\x08\2", type=message.descriptor, include=root)
    text = "# proto-file: app/a.proto\n# proto-message: A\nkind: B"
    (tmp_path / "a.txtpb").write_text(text)
    assert pbwalk.load(tmp_path / "a.txtpb", include=root) == message


@pytest.mark.parametrize("expression, option", [("$ENV", "environment"), ("debug", "log")])
def test_advice_for_a_query_does_not_name_a_variable(expression, option):
    with pytest.raises(pbwalk.Error, match=re.escape(f"Query(..., {option}=)")):
        pbwalk.load(SAMPLES / "control_flow.onnx").query(expression)


@pytest.mark.parametrize("jobs", [1, 2])
def test_null_input_reads_all_the_records(jobs):
    count = pbwalk.Query("[inputs] | length", null_input=True)
    paths = [SAMPLES / "trees.tfrecord"] * jobs
    assert list(pbwalk.records(paths, jobs=jobs).query(count)) == [20 * jobs]
    with pytest.raises(pbwalk.Error, match="for records"):
        count.run(pbwalk.load(SAMPLES / "control_flow.onnx"))


def test_no_hints_and_omit_unknown():
    tensor = pbwalk.Schema.builtin().message("onnx.TensorProto").parse(b"\x10\1\xf8\x7f\2")
    assert next(tensor.query(".data_type")).name == "FLOAT"
    assert type(next(tensor.query(pbwalk.Query(".data_type", no_hints=True)))) is int
    assert tensor.to_text(omit_unknown=True) == "data_type: 1\n"


def test_infer_stops_at_its_limit():
    def infer(**options):
        return pbwalk.infer(io.BytesIO(b"\2\x08\1\2\x10\1"), framing="delimited", **options)

    assert "f2" in infer() and "f2" not in infer(limit=1)


def weights_of(path):
    return [numpy_helper.to_array(each).tolist() for each in onnx.load(path).graph.initializer]


def test_saving_moves_tensors_out_and_in(tmp_path):
    expected = [*weights_of(MODEL), WEIGHTS.tolist()]
    model = pbwalk.load(MODEL)
    model.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    path = tmp_path / "m.onnx"
    model.save(path, external_data="m.data")
    assert WEIGHTS.tobytes() in (tmp_path / "m.data").read_bytes()
    assert WEIGHTS.tobytes() not in path.read_bytes() and weights_of(path) == expected

    model = pbwalk.load(path)
    model.graph.initializer.reverse()
    model.save(path, external_data="m.data")
    assert weights_of(path) == expected[::-1]

    whole = io.BytesIO()
    pbwalk.load(path).save(whole, inline_data=True)
    assert weights_of(io.BytesIO(whole.getvalue())) == expected[::-1]
    pbwalk.load(path).save(tmp_path / "m.onnx.gz", inline_data=True)
    assert pbwalk.load(tmp_path / "m.onnx.gz").serialize() == whole.getvalue()


def test_saving_refuses_what_would_lose_tensors(tmp_path):
    names = ["mlp_external.onnx", "mlp_external.onnx.data"]
    path, data = (shutil.copyfile(SAMPLES / name, tmp_path / name) for name in names)
    model = pbwalk.load(path)
    for target, options, words in [
        (tmp_path / "other.onnx", {"external_data": data}, "would destroy"),
        (data, {"inline_data": True}, "would destroy"),
        (io.BytesIO(), {"external_data": "m.data"}, "external_data= cannot work"),
        (tmp_path / "m.json", {"inline_data": True}, "inline_data= cannot work"),
    ]:
        with pytest.raises(pbwalk.Error, match=words):
            model.save(target, **options)
    assert sorted(each.name for each in tmp_path.iterdir()) == names
    assert weights_of(path) == weights_of(MODEL)


@pytest.mark.parametrize("name", ["m.yaml", "m.txtpb"])
def test_saving_over_comments_warns(name, tmp_path):
    path = tmp_path / name
    path.write_text('name: "#1"  # Why.\n')
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="its comments"):
        pbwalk.load(path, type="onnx.NodeProto").save(path)
    assert "Why" in path.read_text()
    path.write_text('name: "#1"\n')
    with warnings.catch_warnings(action="error"):
        pbwalk.load(path, type="onnx.NodeProto").save(path)


def test_json_that_only_pbwalk_reads_warns():
    source = 'import "google/protobuf/any.proto"; message M { optional google.protobuf.Any a = 1; }'
    message = pbwalk.Schema.from_source({"m.proto": source}).message("M")()
    message.a = {"type_url": "x/Gone", "value": b"\x08\1"}
    with pytest.warns(UserWarning, match="only pbwalk reads") as caught:
        assert "@value" in message.to_json()
    assert caught[0].filename == __file__
