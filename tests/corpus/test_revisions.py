"""One binary reads several revisions of a schema."""

import os
from pathlib import Path

from tests.support.cli import SAMPLES, pbwalk

PROTOS = Path(os.environ["CORPUS"]) / "proto"


def schema(revision):
    return ["-s", PROTOS / f"onnx-{revision}/onnx/onnx-ml.proto"]


def test_data_types_grow_between_revisions():
    old, new = (
        pbwalk("enum", *schema(each), "onnx.TensorProto.DataType") for each in ("1.3", "1.8")
    )
    assert len(old.splitlines()) == 16
    assert new == old + "BFLOAT16\t16\n"
    pbwalk("enum", *schema("1.3"), "onnx.TensorProto.DataType", "BFLOAT16", status=1)


def test_built_in_hints_serve_every_revision():
    for revision in ("1.3", "1.8", "1.12", "1.16", "1.22"):
        query = ".graph.input[0].type.tensor_type.elem_type"
        assert (
            pbwalk("query", *schema(revision), query, SAMPLES / "mlp_external.onnx") == '"FLOAT"\n'
        )
