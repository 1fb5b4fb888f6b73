"""pbwalk.table: sources, queries, columns, and the libraries that read it."""

import io
import os
import threading
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pandas as pd
import pbwalk
import polars as pl
import pyarrow as pa
import pytest

SHOP = pbwalk.Schema.load(Path(__file__).with_name("shop.proto"))
ORDER = SHOP.message("Order")
MANY = 70_000  # More than a batch.


def encoded(*texts, type=ORDER):
    return pa.array([type.parse_text(text).serialize() for text in texts], pa.binary())


def read(source, query=None, columns=None, **options):
    table = pa.table(pbwalk.table(source, query, columns, **{"type": ORDER} | options))
    table.validate(full=True)
    return table


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.tfrecord"
    table = pa.table({"id": range(MANY), "note": [f"note {i:040}" for i in range(MANY)]})
    pbwalk.write_records(path, table, type=ORDER)
    return path


def test_every_reader_takes_it_more_than_once():
    t = pbwalk.table(encoded("id: 1 status: PAID labels {key: 'a'}", "id: 2 lines {}"), type=ORDER)
    for _ in range(2):
        assert pa.table(t)["id"].to_pylist() == [1, 2]
        assert pl.DataFrame(t)["status"].to_list() == ["PAID", "NEW"]
        assert duckdb.sql("select id from t where status = 'NEW'").fetchall() == [(2,)]
        assert list(pd.DataFrame.from_arrow(t)["id"]) == [1, 2]


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("query", [None, "{id, note}", "{id: (.id + 0)} + {note}"])
def test_rows_keep_their_order_in_bounded_batches(orders, jobs, query):
    table = read([orders, orders], query, jobs=jobs)
    assert table["id"].to_pylist() == 2 * list(range(MANY))
    assert max(batch.num_rows for batch in table.to_batches()) <= 65536


def test_batches_outlive_their_table(orders):
    reader = pa.RecordBatchReader.from_stream(pbwalk.table(orders, type=ORDER, jobs=2))
    column = reader.read_next_batch()["note"]
    del reader
    assert column[5].as_py() == f"note {5:040}"


def test_sources(orders):
    assert read(orders.with_name("ord*")).num_rows == MANY
    assert read(orders, skip=MANY - 2)["id"].to_pylist() == [MANY - 2, MANY - 1]
    seekable = pbwalk.table(io.BytesIO(orders.read_bytes()), "{n: (.id + 1)}", type=ORDER)
    assert [pa.table(seekable).num_rows for _ in range(2)] == [MANY, MANY]
    array = encoded("id: 1", "id: 2", "id: 3")
    for source in (
        array[1:],
        pa.chunked_array([array[1:2], array[2:]]),
        pl.Series(array[1:]),
        array[1:].cast(pa.large_binary()),
        pa.table({"value": array})[1:],
    ):
        assert read(source)["id"].to_pylist() == [2, 3]
    assert read(array[:0]).schema == read(array).schema
    with pytest.raises(pbwalk.DataError, match="value 2 of the array is null"):
        read(pa.array([b"", None]))
    with pytest.raises(pbwalk.WrongTypeError, match="binary"):
        read(pa.array([1]))


def test_a_pipe_is_read_once_even_by_duckdb(orders):
    reading, writing = os.pipe()

    def feed():
        with open(writing, "wb") as file:
            file.write(orders.read_bytes())

    threading.Thread(target=feed).start()
    with open(reading, "rb") as file:
        t = pbwalk.table(file, "{n: (.id + 1), note}", type=ORDER)
        assert duckdb.sql("select sum(n), max(note) from t").fetchone() == (
            sum(range(MANY + 1)),
            f"note {MANY - 1:040}",
        )
        with pytest.raises(pa.ArrowInvalid, match="read already"):
            pa.table(t)


def test_types_come_from_the_schema_or_else_the_values():
    source = encoded("id: 1 lines {count: 3 price: 0.5} lines {count: 4}")
    query = """. as $o | .lines[]
        | {count, price, note: $o.note, half: (.count / 2), l: [.sku], o: {n: 1}}"""
    table = read(source, query)
    assert table.schema == pa.schema(
        {
            "count": pa.int32(),
            "price": pa.float32(),
            "note": pa.string(),
            "half": pa.float64(),
            "l": pa.list_(pa.string()),
            "o": pa.struct({"n": pa.int64()}),
        }
    )
    assert table["half"].to_pylist() == [1.5, 2]
    assert read(source, ".lines[]").column_names == ["sku", "count", "price"]
    assert read(source, ".lines[].count").to_pydict() == {"value": [3, 4]}
    assert read(source, "{a: 1}, null, {b: true}").to_pydict() == {
        "a": [1, None, None],
        "b": [None, None, True],
    }
    assert read(source, "[., inputs] | {n: length}").to_pydict() == {"n": [1]}
    assert read(source, pbwalk.Query("{x: $x}", variables={"x": "y"})).to_pydict() == {"x": ["y"]}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_later_misfit_names_its_row_and_a_type_that_fits(orders, jobs):
    query = "{x: (if .id == 69000 then 0.5 else 1 end)}"
    with pytest.raises(
        pa.ArrowInvalid, match=r'(?s)"x", of type int64.*columns="\*,x:double".*row 69001 '
    ):
        read(orders, query, jobs=jobs)
    assert read(orders, query, "*,x:double", jobs=jobs)["x"][69000].as_py() == 0.5
    with pytest.raises(pbwalk.WrongTypeError, match=r"(?s)x:json.*row 2 "):
        read(orders, '{x: (1, "a")}')


def test_columns_by_name_path_and_type():
    source = encoded("id: 7 customer {visits: 2} labels {key: 'a.b' value: 'c'} status: 5", "")
    table = read(source, columns=["customer.visits", "labels.a.b", "status"])
    assert table.to_pydict() == {
        "customer.visits": [2, None],
        "labels.a.b": ["c", None],
        "status": ["5", "NEW"],
    }
    assert table["customer.visits"].type == pa.uint32()
    assert read(source, columns={"id": "double", "customer": "json"}).to_pylist()[0] == {
        "id": 7.0,
        "customer": '{"visits":2}',
    }
    with pytest.raises(pbwalk.NotFoundError, match='did you mean "visits"'):
        read(source, columns=["customer.visit"])
    with pytest.raises(pbwalk.Error, match='not "integer"'):
        read(source, columns={"id": "integer"})


def test_a_tables_own_schema_drops_no_new_key():
    query = "{id, seen: {(.note): 1}}"
    schema = read(encoded("note: 'a'"), query).schema
    with pytest.raises(pa.ArrowInvalid, match='"b" is new in "seen"'):
        read(encoded("note: 'b'"), query, schema)


def test_names_before_the_star_come_first():
    names = read(encoded("")).column_names
    assert read(encoded(""), columns="note,status,*,id:double").column_names == [
        "note",
        "status",
        *(name for name in names if name not in ("note", "status")),
    ]


def test_a_key_that_no_row_has_is_told_of():
    with pytest.warns(UserWarning, match='no row has a value for "labels.zoen"'):
        read(encoded("labels {key: 'zone'}"), columns=["labels.zoen"])


def test_a_tensors_elements_are_a_list():
    tensor = pbwalk.Schema.builtin().message("onnx.TensorProto")
    values = [[0.5], [float(n) for n in range(5000)]]
    texts = (f"data_type: 1 dims: {len(each)} float_data: {each}" for each in values)
    table = read(encoded(*texts, type=tensor), "{values: elements}", type=tensor)
    assert table.equals(pa.table({"values": pa.array(values, pa.list_(pa.float32()))}))


def test_nulls_in_lists_count_towards_a_batch(tmp_path):
    fields = "".join(f"int64 f{n} = {n};" for n in range(1, 501))
    (tmp_path / "a.proto").write_text(
        f"syntax = 'proto3'; message Wide {{{fields}}} message M {{ repeated Wide all = 1; }}"
    )
    source = pa.array([b"\n\0" * 100] * 100)
    table = pbwalk.table(source, schema=tmp_path / "a.proto", type="M")
    assert max(each.nbytes for each in pa.RecordBatchReader.from_stream(table)) < 20 << 20


def test_times_out_of_range_and_in_other_units():
    source = encoded("placed {seconds: -62135596800 nanos: 1500}")
    with pytest.raises(pa.ArrowInvalid, match='0001-01-01T.*time_unit="us"'):
        read(source)
    with pytest.warns(UserWarning, match="1 time was cut"):
        assert read(source, time_unit="us")["placed"][0].as_py() == datetime(
            1, 1, 1, 0, 0, 0, 1, UTC
        )
    with pytest.raises(pa.ArrowInvalid, match="no valid timestamp"):
        read(encoded("placed {seconds: 1700000000000}"), time_unit="us")
    with pytest.raises(pa.ArrowInvalid, match="no valid duration"):
        read(encoded("wait {seconds: 1 nanos: -1}"))


def test_a_recursive_type_goes_on_as_binary():
    folder = SHOP.message("Folder")
    source = encoded(
        "name: 'a' parent {name: 'b' parent {name: 'c' parent {name: 'd'}}}", type=folder
    )
    assert read(source, type=folder)["parent"][0].as_py() == {
        "name": "b",
        "parent": {"name": "c", "parent": b"\n\x01d"},
    }
    assert read(source, type=folder, recursion=1)["parent"].type == pa.binary()


def test_only_the_columns_asked_for_are_read():
    damaged = pa.array([b"\x08\x01\x1a\x02\x0a\x05"])
    assert read(damaged, columns=["id"]).to_pydict() == {"id": [1]}
    with pytest.raises(pa.ArrowInvalid, match=r"record 1.*\.customer"):
        read(damaged)


def test_unknown_fields_are_told_of():
    with pytest.warns(UserWarning, match="2 unknown fields"):
        read(pa.array([b"\xf8\x01\x01\x1a\x02\x78\x01"]))
