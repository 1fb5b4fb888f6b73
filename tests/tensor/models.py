"""ONNX tensors of every type and storage, made by onnx itself."""

import json
import re

import numpy as np
from onnx import TensorProto, helper

from tests.support.cli import pbwalk

NUMERIC = [name for name, _ in TensorProto.DataType.items() if name not in ("UNDEFINED", "STRING")]
WIDTHS = {"INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4, "INT2": 2, "UINT2": 2}


def patterns(name):
    """Every bit pattern of a type of up to 16 bits; of others, random ones and the extremes."""
    dtype = helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name))
    if name == "BOOL":
        return np.array([True, False, True])
    if dtype.itemsize <= 2:
        count = 1 << WIDTHS.get(name, 8 * dtype.itemsize)
        # One more, so that the last byte of a packed type is not full.
        return (np.arange(count + 1) % count).astype(f"u{dtype.itemsize}").view(dtype)
    data = np.random.default_rng(1).bytes(600 * dtype.itemsize)
    return np.frombuffer(data + b"\xff" * dtype.itemsize + bytes(dtype.itemsize), dtype)


def typed_form(name, raw):
    """The tensor in the field for its type, as the comments of onnx.proto lay it out."""
    typed = TensorProto(data_type=raw.data_type, dims=raw.dims)
    field = helper.tensor_dtype_to_field(raw.data_type)
    dtype = helper.tensor_dtype_to_np_dtype(raw.data_type)
    if field == "int32_data" and not re.fullmatch(r"INT(8|16|32)", name):
        dtype = f"u{dtype.itemsize}"
    elif dtype.kind == "c":
        dtype = f"f{dtype.itemsize // 2}"
    getattr(typed, field).extend(np.frombuffer(raw.raw_data, dtype).tolist())
    return typed


def model_of(tensors):
    return helper.make_model(helper.make_graph([], "g", [], [], tensors))


def save(path, *tensors):
    path.write_bytes(model_of(tensors).SerializeToString())
    return path


def results(*arguments, **options):
    return [json.loads(line) for line in pbwalk("query", "-c", *arguments, **options).splitlines()]
