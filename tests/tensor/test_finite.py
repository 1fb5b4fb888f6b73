"""`check --finite` and `summary --stats`."""

import json
import shutil

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.cli import SAMPLES, failure, pbwalk, run
from tests.tensor.models import model_of, results, save
from tests.tensor.test_stats import assert_figures


def spoilt(dtype, **places):
    array = np.ones((3, 50, 40), dtype)
    for value, place in places.items():
        array[place] = float(value.replace("minus_", "-"))
    return array


@pytest.mark.parametrize("is_external", [False, True])
def test_each_tensor_is_a_fault_with_its_first_index(tmp_path, is_external):
    arrays = {
        "fine": spoilt(np.float32),
        "single": spoilt(np.float32, nan=(2, 49, 39)),
        "double": spoilt(np.float64, minus_inf=(1, 2, 3), nan=(2, 0, 0)),
        "brain": spoilt(ml_dtypes.bfloat16, inf=(0, 0, 7)),
        "byte": spoilt(ml_dtypes.float8_e4m3fnuz, nan=(1, 0, 0)),
        "complex": np.complex64([0, complex(1, np.nan)]),
        "scalar": np.array(np.inf, np.float16),
    }
    model = model_of([numpy_helper.from_array(array, name) for name, array in arrays.items()])
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=is_external)
    assert pbwalk("check", "m.onnx", cwd=tmp_path) == "m.onnx: ok (onnx.ModelProto)\n"
    faults = [
        '"single" has NaN at index [2,49,39] (element 5999)',
        '"double" has -Infinity at index [1,2,3] (element 2083);'
        " of its 6000 values, 1 is NaN and 1 infinite",
        '"brain" has Infinity at index [0,0,7] (element 7)',
        '"byte" has NaN at index [1,0,0] (element 2000)',
        '"complex" has NaN at index [1] (element 3)',
        '"scalar" has Infinity at index []',
    ]
    assert pbwalk("check", "--finite", "m.onnx", cwd=tmp_path, status=1).splitlines() == [
        *(
            f"m.onnx: .graph.initializer[{i}]: the tensor {each}"
            for i, each in enumerate(faults, 1)
        ),
        "m.onnx: 6 faults (onnx.ModelProto)",
    ]


def test_a_folders_summary_has_its_variables(tmp_path):
    folder = shutil.copytree(SAMPLES / "classifier_savedmodel", tmp_path / "model")
    variables = results("try stats", folder / "variables/variables.index")
    rows = json.loads(pbwalk("summary", "--stats", "--to", "json", folder))["stats"]
    listed = [row["mean"] for row in rows if "VARIABLE_VALUE" in (row["name"] or "")]
    assert listed == [figures["mean"] for figures in variables] and len(listed) == 3


def test_constants_go_by_their_node():
    text = """node { name: "mask" op: "Const" attr { key: "value" value { tensor {
        dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } float_val: [0, -inf] } } } }"""
    said = pbwalk("check", "--finite", "-t", "GraphDef", "--from", "text", stdin=text, status=1)
    assert '.node[0].attr["value"].tensor: the tensor "mask" has -Infinity at index [1];' in said
    assert "999999999999 infinite" in said


def test_what_was_not_looked_at_is_told(tmp_path):
    assert "ok" in pbwalk("check", "--finite", SAMPLES / "convnet_frozen.pb")
    external = (SAMPLES / "mlp_external.onnx").read_bytes()
    assert "has no folder" in failure("check", "--finite", stdin=external)
    part = TensorProto(data_type=1, dims=[9], float_data=[np.nan], segment={"begin": 0, "end": 1})
    for command in [["check", "--finite"], ["summary", "--stats"]]:
        assert (
            f"{command[1]} has no effect"
            in run(*command, SAMPLES / "trees.tfrecord").stderr.decode()
        )
        assert (
            b"1 tensor cannot be decoded" in run(*command, save(tmp_path / "m.onnx", part)).stderr
        )


def test_a_summary_has_the_figures_of_every_tensor(tmp_path):
    arrays = [spoilt(np.float32, nan=(0, 0, 0)) / 3, np.int64([2**62 + 1, 0]), np.float32([])]
    model = model_of([numpy_helper.from_array(array, f"w{i}") for i, array in enumerate(arrays)])
    model.graph.initializer.append(numpy_helper.from_array(np.array(["text"], object), "words"))
    constant = numpy_helper.from_array(np.array(2.5))
    model.graph.node.append(helper.make_node("Constant", [], ["c"], "two", value=constant))
    parts = [numpy_helper.from_array(part, "sparse") for part in (np.int8([4]), np.int64([1]))]
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 2]))
    onnx.save(model, path := tmp_path / "m.onnx")
    summary = json.loads(pbwalk("summary", "--stats", "--to", "json", path))
    rows = summary.pop("stats")
    assert summary == json.loads(pbwalk("summary", "--to", "json", path))
    assert [row["name"] for row in rows] == ["two/value", "w0", "w1", "w2", "sparse"]
    for row, array in zip(rows, [np.array(2.5), *arrays, np.int8([[0, 4], [0, 0]])], strict=True):
        figures = dict(list(row.items())[4:])
        assert_figures(figures, array)
        assert row["shape"] == list(array.shape) and results(f"{row['path']} | stats", path) == [
            figures
        ]
    text = pbwalk("summary", "--stats", path)
    assert text.startswith(plain := pbwalk("summary", path))
    assert [line.split() for line in text.removeprefix(plain).splitlines()][:5:2] == [
        ["stats", "tensor", "type", "nan", "inf", "zeros", "min", "max", "mean", "std"],
        ["w0", "FLOAT[3,50,40]", "1", "0", "0", "0.3333", "0.3333", "0.3333", "0"],
        ["w2", "FLOAT[0]", "0", "0", "0", "-", "-", "-", "-"],
    ]
