import onnx
import pytest
from onnx import numpy_helper

from tests.tensor.models import NUMERIC, model_of, patterns, typed_form


@pytest.fixture(scope="session")
def forms(tmp_path_factory):
    """Models with a tensor of each numeric type, in each storage form."""
    folder = tmp_path_factory.mktemp("forms")
    raw = [numpy_helper.from_array(patterns(name)) for name in NUMERIC]
    onnx.save(model_of(raw), folder / "raw.onnx")
    onnx.save(model_of(map(typed_form, NUMERIC, raw)), folder / "typed.onnx")
    onnx.save(
        model_of(raw),
        folder / "external.onnx",
        save_as_external_data=True,
        size_threshold=0,
        location="external.bin",
    )
    return folder
