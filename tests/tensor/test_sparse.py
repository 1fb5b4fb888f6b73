"""A sparse tensor reads as the dense one that onnx.proto defines."""

import io

import numpy as np
import pytest
from onnx import helper, numpy_helper

from tests.support.cli import failure, pbwalk
from tests.tensor.models import results
from tests.tensor.test_stats import assert_figures

TYPE = ["-t", "onnx.SparseTensorProto"]


def sparse(values, indices, shape):
    parts = [numpy_helper.from_array(np.array(part), "w") for part in (values, indices)]
    return helper.make_sparse_tensor(*parts, shape).SerializeToString()


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.complex64])
@pytest.mark.parametrize("has_coordinates", [False, True])
def test_dense_values(dtype, has_coordinates):
    dense = np.zeros((7, 5, 31), dtype)
    places = np.array([0, 3, 255, 256, 700, dense.size - 1])
    dense.flat[places] = np.arange(1, 7) * (1 + 1j if dtype == np.complex64 else 1)
    data = sparse(
        dense.flat[places], np.argwhere(dense) if has_coordinates else places, dense.shape
    )
    loaded = np.load(
        io.BytesIO(pbwalk("query", ".", *TYPE, "--to", "npy", stdin=data, binary=True))
    )
    np.testing.assert_array_equal(loaded, dense, strict=True)
    values, figures, last = results("elements, stats, elements[-1]", *TYPE, stdin=data)
    assert values == dense.ravel().view(dense.real.dtype).tolist()
    assert_figures(figures, dense)
    assert last == 6


def test_strings_and_no_values():
    strings = sparse(np.array(["a"], object), [1], [3])
    assert results("elements", *TYPE, stdin=strings) == [["", "a", ""]]
    nothing = sparse(np.float32([]), np.int64([]), [2])
    assert results("elements", *TYPE, stdin=nothing) == [[0, 0]]


@pytest.mark.parametrize(
    ("indices", "reason"),
    [
        ([1, 6], "index 1 of the sparse tensor is outside its shape"),
        ([-1, 2], "index 0 of the sparse tensor is outside"),
        ([[0, 3], [1, 0]], "index 0 of the sparse tensor is outside"),
        ([2, 2], "index 1 of the sparse tensor is not above the one before"),
        ([1], "need the shape [2] or [2,2]"),
        ([[0], [1]], "need the shape [2] or [2,2]"),
        ([0.0, 1.0], "indices are DOUBLE, not integers"),
    ],
)
def test_bad_indices_are_faults(indices, reason):
    data = sparse([1.0, 2.0], indices, [2, 3])
    assert reason in failure("query", "elements[0]", *TYPE, stdin=data)
    assert reason in pbwalk("check", *TYPE, stdin=data, status=1)


def test_the_limit_and_assignment():
    assert "--max-elements" in failure("query", "elements", *TYPE, stdin=sparse([1], [0], [2**40]))
    data = sparse([1], [1], [2])
    assert "those of its .values" in failure("edit", "elements = [1, 2]", *TYPE, "-o-", stdin=data)
    assert results("(.values | elements) = [5] | elements", *TYPE, stdin=data) == [[0, 5]]
