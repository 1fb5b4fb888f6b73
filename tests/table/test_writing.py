"""Tables written as records."""

from datetime import date, timedelta

import pandas as pd
import pbwalk
import polars as pl
import pyarrow as pa
import pytest

from tests.support.cli import ROOT

PROTO = ROOT / "tests/table/shop.proto"
ORDER = pbwalk.Schema.load(PROTO).message("Order")


def written(path, table, type=ORDER):
    pbwalk.write_records(path / "out.tfrecord", table, type=type)
    return list(pbwalk.records(path / "out.tfrecord", type=type))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.record_batch])
def test_a_frame_becomes_examples(frame, tmp_path):
    columns = {
        "n": [1, None],
        "name": ["a long enough name", "b"],
        "f": [[0.5, 1.0], []],
        "ok": [True, False],
    }
    if frame is pd.DataFrame:
        columns["n"] = pd.array(columns["n"], "Int64")
    first, second = written(tmp_path, frame(columns), "tensorflow.Example")
    assert first.features.to_dict()["feature"] == {
        "n": {"int64_list": {"value": [1]}},
        "name": {"bytes_list": {"value": [b"a long enough name"]}},
        "f": {"float_list": {"value": [0.5, 1.0]}},
        "ok": {"int64_list": {"value": [1]}},
    }
    assert sorted(second.features.feature) == ["f", "name", "ok"]


def test_conversions(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [9.0, 1.0, 2.0, 4.0],
            "status": pd.Categorical(["NEW", "PAID", "NEW", "7"]),
            "customer.name": ["", "a", "", None],
            "placed": [None, date(1969, 12, 31), None, None],
            "wait": [None, None, None, timedelta(seconds=-1.5)],
        }
    )
    texts = [
        "id: 1 status: PAID customer {name: 'a'} placed {seconds: -86400}",
        "id: 2 customer {}",
        "id: 4 status: 7 wait {seconds: -1 nanos: -500000000}",
    ]
    assert written(tmp_path, frame.iloc[[1, 2, 3]]) == list(map(ORDER.parse_text, texts))
    pbwalk.write_records(tmp_path / "a.jsonl", pa.table({"id": [3]}), type="Order", schema=PROTO)
    assert (tmp_path / "a.jsonl").read_text() == '{"id":"3"}\n'


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"idd": [1]}, 'did you mean "id"'),
        ({"id": [1, -1]}, 'record 2.*"id" has -1'),
        ({"id": [0.5]}, "has 0.5"),
        ({"id": ["1"]}, "no place for Arrow's type"),
        ({"status": ["PAYED"]}, 'did you mean "PAID"'),
        ({"card": ["a"], "voucher": [1]}, "share a oneof"),
        ({"lines": [[{"sku": "a"}, None]]}, "a null in a list"),
        ({"note": [b"\xff"]}, "not UTF-8"),
        ({"labels": [[{"key": "a", "value": "1"}, {"key": "a", "value": "2"}]]}, "a key twice"),
        ({"customer": [{"name": "a"}], "customer.name": ["b"]}, "both set shop.Customer.name"),
        ({"labels": [{"k": "a"}], "labels.k": ["b"]}, "both set shop.Order.labels"),
    ],
)
def test_what_does_not_fit_leaves_no_file(columns, words, tmp_path):
    with pytest.raises(pbwalk.Error, match=words):
        written(tmp_path, pa.table(columns))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("type", [ORDER, "tensorflow.Example"])
def test_a_column_that_comes_twice_is_refused(type, tmp_path):
    with pytest.raises(pbwalk.Error, match='"id" and "id" both set'):
        written(tmp_path, pa.table([[1], [2]], names=["id", "id"]), type)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"labels": [{"a.b": "x"}, {"c": "y"}]}),
        pd.DataFrame({"labels.a.b": ["x", None], "labels.c": [None, "y"]}, index=[[5, 6], [7, 8]]),
        pa.table({"labels": [[{"value": "x", "key": "a.b"}], [{"value": "y", "key": "c"}]]}),
    ],
)
def test_the_forms_of_a_map(table, tmp_path):
    assert [dict(each.labels) for each in written(tmp_path, table)] == [{"a.b": "x"}, {"c": "y"}]


def test_a_name_that_promises_a_table_is_told_of(tmp_path):
    with pytest.warns(UserWarning, match="holds records"):
        pbwalk.write_records(tmp_path / "a.CSV", pa.table({"id": [1]}), type=ORDER)


def test_rounding_is_told_of(tmp_path):
    with pytest.warns(UserWarning, match='rounded.*"x"'):
        written(tmp_path, pa.table({"x": [0.1]}), "tensorflow.Example")
