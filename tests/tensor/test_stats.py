"""`stats` gives NumPy's figures, and `elements` reads as the array that it does not build."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.cli import failure, pbwalk
from tests.tensor.models import NUMERIC, model_of, results, save, typed_form

FIRST = ".graph.initializer[0]"


def assert_figures(figures, array):
    values = np.asarray(array).ravel()
    if values.dtype.kind == "c":
        values = values.view(values.real.dtype)
    with np.errstate(invalid="ignore"):
        exact = values if values.dtype.kind in "iu" else values.astype(np.float64)
        wide = exact.astype(np.longdouble)
    finite = wide[np.isfinite(wide)]
    assert list(figures) == ["count", "nan", "inf", "zeros", "min", "max", "mean", "std"]
    counts = [wide.size, np.isnan(wide).sum(), np.isinf(wide).sum(), (finite == 0).sum()]
    assert list(figures.values())[:4] == counts
    if not finite.size:
        assert list(figures.values())[4:] == [None] * 4
        return
    read = np.float32 if "float" in values.dtype.name and values.itemsize < 8 else exact.dtype.type
    assert [read(figures["min"]), read(figures["max"])] == [finite.min(), finite.max()]
    scale = float(np.abs(finite).mean())
    assert figures["mean"] == pytest.approx(float(finite.mean()), rel=0, abs=scale * 1e-13)
    assert figures["std"] == pytest.approx(float(finite.std()), rel=1e-9, abs=0)


@pytest.mark.parametrize("form", ["raw", "typed", "external"])
def test_every_pattern_of_every_type_in_every_form(forms, form):
    path = forms / f"{form}.onnx"
    printed = results(".graph.initializer[] | stats", path)
    for figures, tensor in zip(printed, onnx.load(path).graph.initializer, strict=True):
        assert_figures(figures, numpy_helper.to_array(tensor))


def test_long_tensors_of_usual_values(tmp_path):
    numbers = np.random.default_rng(2).uniform(0.6, 1.99, 9001) * (np.arange(9001) % 5 != 0)
    types = [helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name)) for name in NUMERIC]
    arrays = [numbers.astype(np.float32).astype(dtype) for dtype in types]
    raw = [numpy_helper.from_array(array) for array in arrays]
    path = save(tmp_path / "m.onnx", *raw, *map(typed_form, NUMERIC, raw))
    for query in ["stats", "elements | stats", "elements | map(.) | stats"]:
        printed = results(f".graph.initializer[] | {query}", path)
        for figures, array in zip(printed, arrays * 2, strict=True):
            assert_figures(figures, array)


def test_precision_does_not_depend_on_scale_or_offset(tmp_path):
    noise = np.random.default_rng(3).normal(size=5000)
    arrays = [noise + 1e9, noise * 1e300, noise * 1e-300, np.append(1e15, noise), noise[:0]]
    arrays += [np.full(5000, 0.1), np.full(40, np.nan), (noise + 1e4).astype(np.float32)]
    arrays += [np.arange(100) + (2**63 - 100), np.array(7, np.uint64)]
    path = save(tmp_path / "m.onnx", *map(numpy_helper.from_array, arrays))
    printed = results(".graph.initializer[] | stats", path)
    assert (printed[5]["mean"], printed[5]["std"]) == (0.1, 0)
    assert printed[8]["std"] == pytest.approx(np.arange(100).std())
    assert (printed[8]["min"], printed[8]["max"]) == (2**63 - 100, 2**63 - 1)
    for i in [0, 1, 2, 3, 4, 6, 7, 9]:
        assert_figures(printed[i], arrays[i])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("dtype: DT_FLOAT float_val: [1, 4]", np.float32([1] + [4] * 999)),
        ("dtype: DT_FLOAT float_val: [1, inf]", np.float32([1] + [np.inf] * 999)),
        ("dtype: DT_INT4 int_val: [1, -3]", np.int8([1] + [-3] * 999)),
        ("dtype: DT_INT64", np.zeros(1000, np.int64)),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2, 3, 0]", np.complex64([1 + 2j] + [3] * 999)),
    ],
)
def test_implied_values_count(text, values):
    text += " tensor_shape { dim { size: 1000 } }"
    (figures,) = results("stats", "-t", "tensorflow.TensorProto", "--from", "text", stdin=text)
    assert_figures(figures, values)


def test_lists_of_any_schema(tmp_path):
    (tmp_path / "s.proto").write_text(
        'syntax = "proto3"; message S { repeated float f = 1; repeated sint32 i = 2;'
        " repeated double d = 3 [packed = false]; repeated fixed64 u = 4; repeated float e = 5; }"
    )
    floats = np.append(np.random.default_rng(4).normal(size=700), np.nan).astype(np.float32)
    lists = [floats, np.arange(-300, 400), floats.astype(float), np.uint64([2**64 - 1, 0]), []]
    text = " ".join(f"{k}: {np.array(v).tolist()}" for k, v in zip("fidue", lists, strict=True))
    typed = ["-s", tmp_path / "s.proto", "-t", "S", "--from", "text"]
    printed = results(".f, .i, .d, .u, .e | stats", *typed, stdin=text)
    for figures, values in zip(printed, lists, strict=True):
        assert_figures(figures, values)


def test_arrays_and_what_is_none():
    assert_figures(
        *results("-n", "[1, 2.5, 0, nan, -infinite] | stats"), [1, 2.5, 0, np.nan, -np.inf]
    )
    assert "stats needs numbers, not string" in failure("query", "-n", '[1, "2"] | stats')
    assert "a tensor or an array of numbers, not number" in failure("query", "-n", "1 | stats")
    strings = ["-t", "onnx.TensorProto", "--from", "text"]
    assert "not a tensor of STRING" in failure(
        "query", "stats", *strings, stdin="data_type: 8 dims: 0"
    )


# ---- Streaming ----

STREAMED = [
    "length",
    "min, max",
    "add / length",
    "any(. > 1e9), all(. < 1e9)",
    ".[0], .[257], .[-1], .[1e9]",
    ".[300:303], .[-2:], first, last",
    "first(.[] | select(. > 6))",
    "map(select(. == 3)) | length",
    "map(. * 2) | map(. + 1) | add",
    "{low: (map(-.) | min), high: ([.[] | abs] | max)}",
    "(map(. > 6) | any), (map(. > 6) | all)",
    "reduce .[] as $x (0; . + $x)",
]
BUILT = [
    "sort | unique",
    "reverse[:3]",
    "type, (tojson | length), has(5), (keys | length), contains([3]), indices(7)[:2]",
    ". + [1] | length",
    ". == ., . < [9], (. - [0] | length), ([.] | flatten | length), (to_entries | .[1])",
    ". as $all | [range(0; length; 3) | $all[.]] | add",
    ". as [$a, $b] | $a, $b",
    ".[2] = 50 | .[:4]",
    'del(.[1:]), ([..] | length), ([paths] | length), (@csv | length), (join(",") | length)',
    '{a: .} | (.a |= length), (.a[1] += 1 | .a[:3]), (tostream | select(.[0] == ["a", 3]))',
    "group_by(. % 2) | map(length)",
    "map(empty) | min, max, add, any, all, length",
]


@pytest.mark.parametrize("form", ["raw", "typed", "external"])
def test_it_reads_as_its_array(tmp_path, form):
    values = np.random.default_rng(5).integers(-8, 8, 1001)
    raw = numpy_helper.from_array(values.astype(helper.tensor_dtype_to_np_dtype(TensorProto.INT4)))
    model = model_of([typed_form("INT4", raw) if form == "typed" else raw])
    path = tmp_path / "m.onnx"
    onnx.save(model, path, save_as_external_data=form == "external", size_threshold=0)
    for query in STREAMED + BUILT + ["."]:
        expected = pbwalk("query", "-n", f"{values.tolist()} | {query}")
        assert pbwalk("query", f"{FIRST} | elements | {query}", path) == expected, query


@pytest.mark.parametrize("query", [*STREAMED, "stats", "."])
def test_it_builds_no_array(tmp_path, query):
    tensor = numpy_helper.from_array(np.arange(50_000, dtype=np.float32))
    path = save(tmp_path / "m.onnx", tensor)
    assert pbwalk("query", f"{FIRST} | elements | {query}", path, "--max-memory", "1M")


def test_what_needs_the_array_meets_the_limit(tmp_path):
    path = save(tmp_path / "m.onnx", numpy_helper.from_array(np.zeros(50_000, np.float32)))
    assert "--max-memory" in failure(
        "query", f"{FIRST} | elements | sort", path, "--max-memory", "1M"
    )
