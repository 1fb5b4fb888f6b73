"""Weights out and in: what pbwalk writes, NumPy and onnx read, and the reverse."""

import io

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.cli import failure, pbwalk
from tests.tensor.models import NUMERIC, patterns, results, save

FIRST = ".graph.initializer[0]"
ONNX = ["-t", "onnx.TensorProto", "--from", "text"]
TENSORFLOW = ["-t", "tensorflow.TensorProto", "--from", "text"]


def exported(*arguments, **options):
    return np.load(io.BytesIO(pbwalk("query", "--to", "npy", *arguments, binary=True, **options)))


def widened(array):
    if array.dtype.type.__module__ == "numpy":
        return array
    name = array.dtype.name
    with np.errstate(invalid="ignore"):
        return array.astype("f4" if "float" in name else "u1" if "uint" in name else "i1")


def edited(expression, path, *arguments):
    """The tensors after the edit, which onnx must accept."""
    data = pbwalk("edit", expression, path, "-o-", *arguments, binary=True)
    tensors = onnx.load_from_string(data).graph.initializer
    for tensor in tensors:
        onnx.checker.check_tensor(tensor)
    return tensors


def npy(folder, array, **options):
    with open(folder / "a.npy", "wb") as file:
        np.lib.format.write_array(file, array, **options)
    return ["--argnpy", "a", folder / "a.npy"]


def assert_same(actual, expected):
    np.testing.assert_array_equal(widened(actual), widened(expected), strict=True)


# ---- Out ----


@pytest.mark.parametrize("form", ["raw", "typed", "external"])
def test_every_type_is_exported(forms, form):
    for i, name in enumerate(NUMERIC):
        array = exported(f".graph.initializer[{i}]", forms / f"{form}.onnx")
        np.testing.assert_array_equal(array, widened(patterns(name)), strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (5,), (2, 3, 4)])
def test_the_file_is_numpys_but_for_its_padding(tmp_path, shape):
    array = np.arange(int(np.prod(shape)), dtype=np.float32).reshape(shape)
    path = save(tmp_path / "m.onnx", numpy_helper.from_array(array))
    pbwalk("query", FIRST, path, "-o", tmp_path / "W.NPY")
    np.testing.assert_array_equal(np.load(tmp_path / "W.NPY"), array, strict=True)
    assert ((tmp_path / "W.NPY").stat().st_size - array.nbytes) % 64 == 0


def test_each_tensor_can_have_a_file(forms, tmp_path):
    pbwalk(
        "query", ".graph.initializer[]", forms / "raw.onnx", "--split", 1, "-o", tmp_path / "%d.npy"
    )
    for i, name in enumerate(NUMERIC):
        assert_same(np.load(tmp_path / f"{i}.npy"), patterns(name))


def test_implied_values_and_strings_are_exported():
    shape = "tensor_shape { dim { size: 2 } dim { size: 2 } }"
    halves = exported(".", *TENSORFLOW, stdin=f"dtype: DT_HALF half_val: [15360, 49152] {shape}")
    assert_same(halves, np.float16([[1, -2], [-2, -2]]))
    strings = exported(".", *TENSORFLOW, stdin=f'dtype: DT_STRING string_val: ["abc", ""] {shape}')
    assert_same(strings, np.array([[b"abc", b""], [b"", b""]]))
    text = r'data_type: 8 dims: 1 string_data: "a\000"'
    assert "NumPy would drop" in failure("query", ".", "--to", "npy", *ONNX, stdin=text)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[[1, 2], [3, -4]]", np.int64([[1, 2], [3, -4]])),
        ("[1, 0.5]", np.float64([1, 0.5])),
        ("[18446744073709551615]", np.uint64([2**64 - 1])),
        ("[true]", np.array([True])),
        ("[]", np.array([])),
        ("3", np.array(3)),
    ],
)
def test_an_array_is_exported(query, expected):
    assert_same(exported("-n", query), expected)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (".graph", "cannot write message (onnx.GraphProto) as npy"),
        (".graph.initializer[]", "several results"),
        ("empty", "no result"),
        (".graph.initializer[99]", "cannot write null"),
        ("[[1], [2, 3]]", "differ in length or depth at element 1"),
    ],
)
def test_what_is_no_single_array_is_refused(forms, tmp_path, query, reason):
    assert reason in failure("query", query, forms / "raw.onnx", "-o", tmp_path / "w.npy")
    assert not list(tmp_path.iterdir())


# ---- In ----


@pytest.mark.parametrize("form", ["raw", "typed", "external"])
@pytest.mark.parametrize("update", [".", "map(.)"])
def test_every_value_of_every_type_is_stored_back(forms, form, update):
    tensors = edited(f".graph.initializer[] |= (elements |= {update})", forms / f"{form}.onnx")
    for tensor, name in zip(tensors, NUMERIC, strict=True):
        assert {field.name for field, _ in tensor.ListFields()} == {"dims", "data_type", "raw_data"}
        assert_same(numpy_helper.to_array(tensor), patterns(name))


@pytest.mark.parametrize("name", [name for name in NUMERIC if "FLOAT" in name and "M0" not in name])
def test_floats_are_rounded_as_ml_dtypes_rounds(tmp_path, name):
    dtype = helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name))
    exact = np.unique(widened(patterns(name)).astype(np.float32))
    exact = exact[np.isfinite(exact)][:: 1 + len(exact) // 3000 * 2].astype(np.float64)
    ties = ((exact + np.roll(exact, 1)) / 2).astype(np.float32)
    values = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    path = save(tmp_path / "m.onnx", TensorProto(data_type=getattr(TensorProto, name)))
    (tensor,) = edited(f"({FIRST} | elements) = $a", path, *npy(tmp_path, values))
    assert numpy_helper.to_array(tensor).tobytes() == values.astype(dtype).tobytes()


def test_arithmetic_and_parts(tmp_path):
    array = np.random.default_rng(1).normal(size=(30, 40)).astype(np.float32)
    array[3, 4] = np.nan
    nibbles = (np.arange(601) % 8).astype(ml_dtypes.int4)
    path = save(tmp_path / "m.onnx", *map(numpy_helper.from_array, [array, nibbles]))
    spliced = array.copy()
    spliced.flat[1:3] = 7, 8
    spliced.flat[-1] = 9
    for query, expected in [
        ("elements |= map(. * 2)", array * 2),
        ("elements[] *= 2", array * 2),
        ("(elements[] | select(isnan)) = 0", np.nan_to_num(array)),
        ("elements[1:3] = [7, 8] | elements[-1] = 9", spliced),
        ('elements as $e | .data_type = "FLOAT16" | elements = $e', array.astype(np.float16)),
        (".dims = [2] | elements = [1, 2]", np.float32([1, 2])),
        ('elements = [[1], ["NaN"]]', np.float32([[1], [np.nan]])),
    ]:
        assert_same(numpy_helper.to_array(edited(f"{FIRST} |= ({query})", path)[0]), expected)
    query = "elements[0] = 1 | . as $a | elements as $b | elements[0] = 2 | elements[0] = 3"
    assert results(f"{FIRST} | {query} | [($a, . | elements[0]), $b[0]]", path) == [[1, 3, 1]]
    negated = edited(".graph.initializer[1] |= (elements[] |= -.)", path)[1]
    assert_same(numpy_helper.to_array(negated), -nibbles.astype(np.int8))


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24, dtype=np.float32).reshape(2, 3, 4),
        np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 1, 3, 4)),
        np.array([[1 + 2j]], ">c8"),
        np.array(True),
        np.zeros((0, 3), np.float16),
        np.array([2**64 - 1], np.uint64),
        np.array([["é", "😀b"]], ">U3"),
        np.array([b"\xff", b"a\0b", b""]),
    ],
    ids=lambda array: array.dtype.str,
)
@pytest.mark.parametrize("version", [(1, 0), (3, 0)])
def test_a_file_gives_a_new_tensor_its_type_and_shape(tmp_path, array, version):
    query = '.graph.initializer += [{name: "w"}] | (.graph.initializer[0] | elements) = $a'
    (tensor,) = edited(query, save(tmp_path / "m.onnx"), *npy(tmp_path, array, version=version))
    native = array.astype(object if array.dtype.kind in "SU" else array.dtype.newbyteorder("="))
    assert tensor == numpy_helper.from_array(native, "w")


def test_a_file_reads_as_a_flat_array(tmp_path):
    given = npy(tmp_path, np.int16([[1, 2], [3, 4]]))
    assert results("-n", "$a, ($a | stats.mean), $ARGS.named.a[3]", *given) == [
        [1, 2, 3, 4],
        2.5,
        4,
    ]
    assert_same(exported("-n", "$a", *given), np.int16([[1, 2], [3, 4]]))


def test_tensorflow_keeps_its_own_layout(tmp_path):
    text = 'dtype: DT_INT8 tensor_shape { dim { size: 2 name: "n" } } int_val: 3'
    assert results("elements[1] = -1", *TENSORFLOW, stdin=text) == [
        {
            "dtype": "DT_INT8",
            "tensor_shape": {"dim": [{"size": 2, "name": "n"}]},
            "tensor_content": "A/8=",
        }
    ]
    given = npy(tmp_path, np.float64([[1], [2]]))
    query = "elements = $a | [.tensor_shape.dim[].size], elements"
    assert results(query, *TENSORFLOW, *given, stdin=text) == [[2, 1], [1, 2]]
    assert results('elements = ["x"] | .string_val', *TENSORFLOW, stdin="dtype: DT_STRING") == [
        ["x"]
    ]


def test_strings_outlive_the_raw_bytes_that_the_query_made():
    text = "dtype: DT_STRING tensor_shape { dim { size: 2 } }"
    query = '[(.tensor_content = "AQJhYmM=" | elements), (.tensor_content = "AQJ4eXo=" | elements)]'
    assert results(query, *TENSORFLOW, stdin=text) == [[["a", "bc"], ["x", "yz"]]]


def test_a_layout_without_raw_bytes(tmp_path):
    (tmp_path / "g.proto").write_text(
        'syntax = "proto3"; message G { repeated sint32 v = 1; repeated uint32 sides = 2; }'
    )
    (tmp_path / "h.txtpb").write_text(
        'format_version: 1 type { name: "G" tensor { shape_path: "sides"'
        ' element { type: INT8 field: "v" } } }'
    )
    typed = [
        "-s",
        tmp_path / "g.proto",
        "--hints",
        tmp_path / "h.txtpb",
        "-t",
        "G",
        "--from",
        "text",
    ]
    printed = results("elements = [[-1, 2]] | elements[1] -= 5", *typed, stdin="v: 1")
    assert printed == [{"v": [-1, -3], "sides": [1, 2]}]


@pytest.mark.parametrize(
    ("name", "query", "reason"),
    [
        (
            "INT8",
            "elements = [1, 128]",
            "number (128) in element 1 of a tensor of INT8: it is out of",
        ),
        ("UINT4", "elements[0] = -1", "it is out of range"),
        ("INT32", "elements = [0.5, 1]", "not a whole number"),
        ("FLOAT16", "elements = [65520, 1]", "out of range"),
        ("FLOAT", "elements = [1e39, 1]", "out of range"),
        ("FLOAT8E4M3FN", "elements = [infinite, 1]", "has no infinity"),
        ("FLOAT4E2M1", "elements = [nan, 1]", "has no NaN"),
        ("FLOAT8E8M0", "elements = [0, 1]", "only positive numbers"),
        ("BOOL", "elements = [0, 1]", "not true or false"),
        ("FLOAT", "elements = [null, 1]", "not a number"),
        ("FLOAT", "elements = [1]", "shape needs 2 values, but the array has 1"),
        ("FLOAT", "elements[2] = 1", "shape needs 2 values, but the array has 3"),
        ("FLOAT", "elements = [[1], 2]", "differ in length or depth"),
        ("FLOAT", "elements = 1", "takes an array"),
        ("FLOAT", "del(elements[0])", "cannot be deleted"),
        ("FLOAT", "del(.data_type) | elements = [1, 2]", 'set "data_type" first'),
        ("FLOAT", ".dims = [3] | elements[] = 1", "need 12 bytes"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, name, query, reason):
    dtype = helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name))
    path = save(tmp_path / "m.onnx", numpy_helper.from_array(np.ones(2, dtype)))
    assert reason in failure("edit", f"{FIRST} |= ({query})", path, "-o-")


def test_a_file_that_is_no_plain_array_is_refused(tmp_path):
    def refusal(data):
        (tmp_path / "b.npy").write_bytes(data)
        return failure("query", "-n", "$b", "--argnpy", "b", tmp_path / "b.npy")

    def saved(array, write=np.save):
        write(file := io.BytesIO(), array)
        return file.getvalue()

    good = saved(np.zeros(3))
    assert "$b, byte 128: the array's type and shape need 24 bytes" in refusal(good[:-1]).replace(
        ": byte", ", byte"
    )
    assert "but the file has 25" in refusal(good + b"\n")
    assert "ends inside its header" in refusal(good[:50])
    assert "not an .npy file" in refusal(b"")
    assert ".npz archive" in refusal(saved(np.zeros(3), np.savez))
    assert '"|O", is none of' in refusal(saved(np.array([None])))
    assert "convert it with astype" in refusal(saved(np.zeros(3, ml_dtypes.bfloat16)))
    assert "named fields" in refusal(saved(np.zeros(3, "i4,f4")))
    complex_ = npy(tmp_path, np.complex64([1]))
    text = "data_type: 1 dims: 2"
    assert "complex64 in a tensor of FLOAT" in failure(
        "query", "elements = $a", *ONNX, *complex_, stdin=text
    )
