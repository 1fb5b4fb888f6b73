"""pbwalk.dask on a real cluster of two worker processes."""

import ast
import os
import re

import distributed
import pbwalk
import pbwalk.dask
import pytest

from tests.support.cli import ROOT, SAMPLES

SOURCE = """syntax = "proto3";
enum Kind { SENSOR = 0; GAUGE = 1; }
message Reading { int64 id = 1; Kind kind = 2; repeated double values = 3; }"""
SHARDS = 6
QUERY = "select(.id % $step == 0) | {id, kind, total: (.values | add), whole: .}"


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture
def options(tmp_path):
    (tmp_path / "reading.proto").write_text(SOURCE)
    reading = pbwalk.Schema.load(tmp_path / "reading.proto").message("Reading")
    for shard in range(SHARDS):
        ids = range(shard * 100, shard * 100 + 100)
        readings = (reading.new(id=id, kind=id % 2, values=[id, 0.5]) for id in ids)
        pbwalk.write_records(tmp_path / f"part-{shard}.tfrecord", readings)
    return {"schema": tmp_path / "reading.proto", "type": "Reading"}


def test_the_cluster_gives_the_answer_of_one_process(client, options, tmp_path):
    expected = [
        result
        for path in sorted(tmp_path.glob("part-*"))
        for result in pbwalk.records(path, **options).query(QUERY, step=7)
    ]
    assert [result["total"] for result in expected] == [id + 0.5 for id in range(0, 600, 7)]
    bag = pbwalk.dask.query(tmp_path / "part-*", QUERY, variables={"step": 7}, **options)
    options["schema"].unlink()  # The workers must get it from here.
    assert bag.npartitions == SHARDS
    assert bag.compute() == expected
    workers = set(bag.map_partitions(lambda _: [os.getpid()]).compute())
    assert workers <= set(client.run(os.getpid).values()) - {os.getpid()}


def test_errors_keep_their_class_and_position(client, options, tmp_path):
    with pytest.raises(pbwalk.NotFoundError, match='did you mean "values"'):
        pbwalk.dask.query(tmp_path / "part-*", ".valeus", **options)
    with pytest.raises(pbwalk.FileError, match="no file matches"):
        pbwalk.dask.query(tmp_path / "absent-*", **options)
    shard = tmp_path / "part-3.tfrecord"
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(pbwalk.DataError) as caught:
        pbwalk.dask.query(tmp_path / "part-*", ".id", **options).compute()
    assert (caught.value.file, caught.value.record) == (str(shard), 100)


def test_the_manual_runs(client, monkeypatch, capsys):
    monkeypatch.chdir(SAMPLES)
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(block, {})
    assert sum(count for _, count in ast.literal_eval(capsys.readouterr().out)) == 60
