"""Tensors decode as onnx.numpy_helper and ml_dtypes decode them, and as TensorFlow specifies."""

import json
import re

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.support.cli import failure, pbwalk
from tests.tensor.models import NUMERIC


def assert_values(printed, expected):
    """Compares bit for bit, except among NaNs."""
    expected = np.asarray(expected).ravel()
    if expected.dtype.kind == "c":
        expected = expected.view(expected.real.dtype)
    if "float" not in expected.dtype.name:
        assert printed == [bool(x) if expected.dtype == bool else int(x) for x in expected]
        return
    wide = np.float64 if expected.dtype == np.float64 else np.float32
    with np.errstate(invalid="ignore"):
        expected = expected.astype(wide)
    actual = np.array(printed, dtype=object).ravel().astype(np.float64).astype(wide)
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def elements(expression, *arguments, **options):
    lines = pbwalk("query", "-c", f"{expression} | elements", *arguments, **options).splitlines()
    return [json.loads(re.sub(r"-0\b(?!\.)", "-0.0", line)) for line in lines]


@pytest.mark.parametrize("form", ["raw", "typed", "external"])
def test_every_onnx_type_in_every_form(forms, form):
    path = forms / f"{form}.onnx"
    tensors = onnx.load(path).graph.initializer
    printed = elements(".graph.initializer[]", path)
    assert len(printed) == len(NUMERIC)
    for values, tensor in zip(printed, tensors, strict=True):
        assert_values(values, numpy_helper.to_array(tensor))


@pytest.mark.parametrize("form", ["typed", "external"])
def test_the_storage_form_is_no_difference(forms, form):
    assert pbwalk("diff", forms / "raw.onnx", forms / f"{form}.onnx") == ""
    assert "raw_data" in pbwalk(
        "diff", "--no-hints", forms / "raw.onnx", forms / f"{form}.onnx", status=1
    )


def decode(type_name, text):
    return elements(".", "-t", type_name, "--from", "text", stdin=text)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('data_type: 8 dims: 2 string_data: ["a", "é"]', ["a", "é"]),
        ("data_type: 1 float_data: 2.5", [2.5]),
        ("data_type: 1 dims: [4611686018427387904, 4, 0]", []),
    ],
)
def test_onnx_strings_scalars_and_empty_tensors(text, expected):
    assert decode("onnx.TensorProto", text) == expected


def escaped(data):
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


# From the comments of tensor.proto and types.proto.
TENSORFLOW = {
    "FLOAT": (np.float32, "float_val"),
    "DOUBLE": (np.float64, "double_val"),
    "INT8": (np.int8, "int_val"),
    "INT16": (np.int16, "int_val"),
    "INT32": (np.int32, "int_val"),
    "INT64": (np.int64, "int64_val"),
    "UINT8": (np.uint8, "int_val"),
    "UINT16": (np.uint16, "int_val"),
    "UINT32": (np.uint32, "uint32_val"),
    "UINT64": (np.uint64, "uint64_val"),
    "QINT8": (np.int8, "int_val"),
    "QINT16": (np.int16, "int_val"),
    "QINT32": (np.int32, "int_val"),
    "QUINT8": (np.uint8, "int_val"),
    "QUINT16": (np.uint16, "int_val"),
    "INT4": (ml_dtypes.int4, "int_val"),
    "UINT4": (ml_dtypes.uint4, "int_val"),
    "BOOL": (np.bool_, "bool_val"),
    "HALF": (np.float16, "half_val"),
    "BFLOAT16": (ml_dtypes.bfloat16, "half_val"),
    "COMPLEX64": (np.complex64, "scomplex_val"),
    "COMPLEX128": (np.complex128, "dcomplex_val"),
    "FLOAT8_E5M2": (ml_dtypes.float8_e5m2, "float8_val"),
    "FLOAT8_E5M2FNUZ": (ml_dtypes.float8_e5m2fnuz, "float8_val"),
    "FLOAT8_E4M3FN": (ml_dtypes.float8_e4m3fn, "float8_val"),
    "FLOAT8_E4M3FNUZ": (ml_dtypes.float8_e4m3fnuz, "float8_val"),
    "FLOAT8_E4M3B11FNUZ": (ml_dtypes.float8_e4m3b11fnuz, "float8_val"),
}


def stored(array, field):
    if field == "float8_val":
        return escaped(array.tobytes())
    if field == "half_val":
        array = array.view(np.uint16)
    elif "complex" in field:
        array = array.view(array.real.dtype)
    return json.dumps(array.tolist())


def test_every_tensorflow_type_in_every_form():
    cases = []
    for name, (dtype, field) in TENSORFLOW.items():
        if field == "float8_val":
            array = np.arange(256, dtype=np.uint8).view(dtype)
        elif "complex" in field:
            array = np.array([1 + 2j, -0.5j, 3 - 4j], dtype)
        else:
            array = (
                np.array([-7.5, 0, 3]).astype(np.int64 if "INT" in name else float).astype(dtype)
            )
        size = len(array)
        for count, storage, expected in [
            (size, f"tensor_content: {escaped(array.tobytes())}", array),
            (size, f"{field}: {stored(array, field)}", array),
            (600, f"{field}: {stored(array, field)}", array[np.minimum(range(600), size - 1)]),
            (2, "", np.zeros(2, dtype)),
        ]:
            shape = f"tensor_shape {{ dim {{ size: 1 }} dim {{ size: {count} }} }}"
            cases.append((f"tensor {{ dtype: DT_{name} {shape} {storage} }}", expected))
    text = "list {" + "\n".join(text for text, _ in cases) + "}"
    printed = elements(".list.tensor[]", "-t", "AttrValue", "--from", "text", stdin=text)
    for values, (_, expected) in zip(printed, cases, strict=True):
        assert_values(values, expected)


@pytest.mark.parametrize(
    ("storage", "expected"),
    [
        ('string_val: ["a", "\\xff"]', ["a", {"base64": "/w=="}, {"base64": "/w=="}]),
        ("", ["", "", ""]),
        ('tensor_content: "\\x01\\x00\\x02abc"', ["a", "", "bc"]),
    ],
)
def test_tensorflow_strings(storage, expected):
    text = "dtype: DT_STRING tensor_shape { dim { size: 3 } } " + storage
    assert decode("tensorflow.TensorProto", text) == expected


def shaped(size, rest):
    return f"tensor_shape {{ dim {{ size: {size} }} }} {rest}"


@pytest.mark.parametrize(
    ("package", "text", "message"),
    [
        ("onnx", 'data_type: 1 dims: 2 raw_data: "12345"', 'need 8 bytes, but "raw_data" has 5'),
        ("onnx", "data_type: 7 dims: 2 int64_data: 1", 'need 2 values, but "int64_data" has 1'),
        ("onnx", "data_type: 22 dims: 3 int32_data: [1, 2, 3]", "need 2 values"),
        ("onnx", "data_type: 1 dims: -1", "dimension 0 of the tensor has size -1"),
        ("onnx", "data_type: 1 dims: [4294967296, 4294967296]", "more elements than can exist"),
        ("onnx", "data_type: 99", '"data_type" is 99'),
        ("onnx", "data_type: 1 float_data: 1 segment { end: 1 }", '"segment" is set'),
        ("tensorflow", "dtype: DT_VARIANT", '"dtype" is DT_VARIANT'),
        ("tensorflow", shaped(10**12, "dtype: DT_FLOAT float_val: 1"), "--max-elements"),
        ("tensorflow", shaped(2, 'dtype: DT_FLOAT tensor_content: "1234"'), "need 8 bytes"),
        ("tensorflow", shaped(2, "dtype: DT_COMPLEX64 scomplex_val: 1"), "need 4 values"),
        ("tensorflow", shaped(2, 'dtype: DT_STRING tensor_content: "\\1\\5ab"'), "the 2 strings"),
    ],
)
def test_a_tensor_that_does_not_add_up_is_refused(package, text, message):
    arguments = ["-t", f"{package}.TensorProto", "--from", "text"]
    assert message in failure("query", "elements", *arguments, stdin=text)
