"""Tensors and NumPy's arrays, against onnx.numpy_helper."""

import numpy as np
import onnx
import pbwalk
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.cli import SAMPLES

NUMERIC = [
    number for name, number in TensorProto.DataType.items() if name not in ("UNDEFINED", "STRING")
]


@pytest.fixture(scope="module")
def tensor_type():
    return pbwalk.Schema.builtin("onnx").message("onnx.TensorProto")


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 5)])
def test_from_numpy_makes_what_onnx_makes(tensor_type, shape):
    values = np.float32(np.arange(int(np.prod(shape))) % 2).reshape(shape).T
    for number in NUMERIC:
        array = values.astype(helper.tensor_dtype_to_np_dtype(number))
        made = tensor_type.from_numpy(array, name="w")
        assert TensorProto.FromString(made.serialize()) == numpy_helper.from_array(array, "w")


def test_strings_lists_and_other_byte_orders(tensor_type):
    for array in [np.array([["é", ""]]), np.array([b"\xff", "a"], object)]:
        made = TensorProto.FromString(tensor_type.from_numpy(array).serialize())
        assert made == numpy_helper.from_array(array.astype(object))
    assert tensor_type.from_numpy(np.array([1, 2], ">i2")).raw_data == b"\1\0\2\0"
    assert np.asarray(tensor_type.from_numpy([[1.5]])).tolist() == [[1.5]]
    other = pbwalk.Schema.builtin("tensorflow").message("tensorflow.TensorProto")
    made = other.from_numpy(np.uint16([[1, 2]]))
    assert made.dtype.name == "DT_UINT16" and [dim.size for dim in made.tensor_shape.dim] == [1, 2]


def test_what_no_tensor_holds_is_refused(tensor_type):
    with pytest.raises(TypeError, match="datetime64"):
        tensor_type.from_numpy(np.array(["2020"], "datetime64[D]"))
    with pytest.raises(TypeError):
        tensor_type.from_numpy(np.array([None]))
    with pytest.raises(TypeError, match="as a dense tensor"):
        tensor_type.schema.message("onnx.NodeProto").from_numpy([1])


def test_a_tensor_is_an_array_and_no_other_message_is():
    path = SAMPLES / "control_flow.onnx"
    model = pbwalk.load(path)
    for ours, theirs in zip(
        model.graph.initializer, onnx.load(path).graph.initializer, strict=True
    ):
        np.testing.assert_array_equal(np.asarray(ours), numpy_helper.to_array(theirs), strict=True)
    assert not hasattr(model, "__array__")
    assert np.array([model.graph, model.graph], object).shape == (2,)


def test_copies_are_made_as_numpy_asks(tensor_type):
    raw = tensor_type.from_numpy(np.float32([1, 2]))
    assert np.array(raw).flags.writeable and not np.array(raw, copy=False).flags.writeable
    assert np.asarray(raw, np.int8).tolist() == [1, 2]
    with pytest.raises(ValueError, match="copy"):
        np.array(tensor_type.new(data_type="INT8", int32_data=[1]), copy=False)


def test_the_data_root_and_reports(tmp_path):
    (tmp_path / "snapshot").mkdir()
    weight = numpy_helper.from_array(np.float32([1, np.nan]), "w")
    model = helper.make_model(helper.make_graph([], "g", [], [], [weight]))
    path = tmp_path / "snapshot/m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    path.with_name("w.bin").rename(tmp_path / "blob")
    path.with_name("w.bin").symlink_to("../blob")
    with pytest.raises(pbwalk.Error, match="data_root="):
        pbwalk.load(path).graph.initializer[0].to_numpy()
    loaded = pbwalk.load(path, data_root=tmp_path)
    assert np.asarray(loaded.graph.initializer[0])[0] == 1
    assert next(loaded.query(".graph.initializer[0] | stats"))["nan"] == 1
    assert pbwalk.check(path, data_root=tmp_path) and pbwalk.check(loaded)
    assert not pbwalk.check(path, data_root=tmp_path, finite=True)
    assert not pbwalk.check(loaded, finite=True)
    assert pbwalk.summary(loaded, stats=True)["stats"][0]["nan"] == 1
