"""pbwalk.dask.table on a cluster of two worker processes."""

import shutil

import distributed
import pbwalk
import pbwalk.dask
import pyarrow
import pytest


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def rows_of(frame):
    computed = frame.compute()
    assert list(computed.dtypes) == list(frame.dtypes)
    return pyarrow.Table.from_pandas(computed, preserve_index=False).to_pylist()


def test_one_file_is_divided_and_each_record_read_once(readings, tmp_path):
    schema = shutil.copy(readings.options["schema"], tmp_path / "own.proto")
    frame = pbwalk.dask.table(
        readings.path, schema=schema, type="Reading", partition_size=readings.fifth
    )
    schema.unlink()  # The workers must get it from here.
    assert frame.npartitions == 5 and frame.map_partitions(len).compute().min() > 500
    rows = [
        row | {"at": row["at"].timestamp(), "tags": dict(row["tags"])} for row in rows_of(frame)
    ]
    assert rows == readings.rows
    assert len(frame) == len(rows)
    assert frame.groupby("kind").id.count().compute().to_dict() == dict.fromkeys(
        ["SENSOR", "GAUGE", "2"], 1000
    )


def test_every_shard_has_the_columns_of_all(shards):
    frame = pbwalk.dask.table(shards.path, partition_size=1000)
    assert frame.npartitions > 3 and rows_of(frame) == shards.rows
    assert rows_of(frame[["late", "label"]])[-1] == {"late": 7, "label": 200}


def test_a_worker_reads_only_the_columns_that_are_used(tmp_path):
    source = 'syntax = "proto2"; message Row { optional int32 id = 1; optional string name = 2; }'
    row = pbwalk.Schema.from_source({"row.proto": source}).message("Row")
    (tmp_path / "row.pb").write_bytes(b"\x08\x05\x12\x01\xff")
    frame = pbwalk.dask.table(tmp_path / "row.pb", type=row)
    assert frame.id.sum().compute() == 5
    with pytest.raises(ValueError, match="row.pb.*UTF-8"):
        frame.compute()


def test_a_query_and_named_columns(readings):
    options = readings.options | {"partition_size": readings.fifth}
    frame = pbwalk.dask.table(readings.path, "select(.rare) | {id, n: (.rare / 2)}", **options)
    assert rows_of(frame) == [{"id": 2999, "n": 2.5}]
    frame = pbwalk.dask.table(readings.path, columns="id,tags:json", **options)
    assert rows_of(frame)[0] == {"id": 0, "tags": '{"a":"GAUGE"}'}


def test_each_partition_draws_its_own_sample(readings):
    options = readings.options | {"partition_size": readings.fifth, "sample": 0.5, "seed": 1}
    ids = pbwalk.dask.table([readings.path] * 2, **options).id.compute()
    # Of two independent halves, a quarter is in both: within five standard deviations.
    assert abs(len(ids) - 3000) < 5 * 39 and abs(ids.duplicated().sum() - 750) < 5 * 24
    with pytest.raises(pbwalk.Error, match="skip cannot"):
        pbwalk.dask.table(readings.path, skip=1, **readings.options)


def test_a_file_that_is_not_there(readings):
    with pytest.raises(pbwalk.FileError, match="absent"):
        pbwalk.dask.table([readings.path, "absent"], **readings.options)


def test_a_file_that_was_rewritten_is_read_anew(readings, tmp_path):
    path = shutil.copy(readings.path, tmp_path / "a.tfrecord")
    kept = pbwalk.dask.table(path, columns="id", **readings.options).persist()
    assert len(kept) == len(readings.rows)
    pbwalk.write_records(path, pbwalk.records(readings.path, skip=2990, **readings.options))
    assert len(pbwalk.dask.table(path, columns="id", **readings.options).compute()) == 10


def test_the_manual_runs(manual):
    names = {}
    exec(manual("pbwalk.dask.table"), names)
    assert len(names["trees"]) == 20
