"""pbwalk.dask on a real cluster of two worker processes."""

import ast
import gzip
import os
import re

import distributed
import fsspec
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
    pids = client.run(os.getpid)
    bags = {
        worker: pbwalk.dask.query(tmp_path / "part-*", QUERY, variables={"step": 7}, **options)
        for worker in [None, *pids]
    }
    options["schema"].unlink()  # The workers must get it from here.
    assert bags[None].npartitions == SHARDS
    assert bags[None].compute() == expected
    assert len({os.getpid(), *pids.values()}) == 3
    for worker, pid in pids.items():
        tagged = bags[worker].map(lambda result: (os.getpid(), result))
        assert client.compute(tagged, workers=[worker]).result() == [(pid, e) for e in expected]


def test_workers_get_the_hints(client, options, tmp_path):
    hints = tmp_path / "reading.hints"
    hints.write_text('format_version: 1 field { name: "Reading.id" enum: "Kind" }')
    bag = pbwalk.dask.query(tmp_path / "part-0*", ".id | tostring", hints=hints, **options)
    hints.unlink()
    assert bag.compute()[:3] == ["SENSOR", "GAUGE", "2"]


def test_empty_shards_need_no_telling_name(client, tmp_path):
    trees = (SAMPLES / "trees.tfrecord").read_bytes()
    for shard, content in enumerate([b"", trees, gzip.compress(b"")]):
        (tmp_path / f"part-{shard}").write_bytes(content)
    assert pbwalk.dask.query(tmp_path / "part-*", "1").sum().compute() == 20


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


@pytest.mark.parametrize("compression", [None, "infer"])
def test_fsspec_files_are_written_and_read(compression):
    examples = list(pbwalk.records(SAMPLES / "trees.tfrecord"))
    for name in "a.jsonl.gz", "b.tfrecord":
        with fsspec.open(f"memory://shards/{name}", "wb", compression=compression) as file:
            pbwalk.write_records(file, examples)
    text = gzip.decompress(fsspec.filesystem("memory").cat("shards/a.jsonl.gz"))
    assert [line[:12] for line in text.splitlines()] == [b'{"features":'] * 20
    files = fsspec.open_files("memory://shards/*", compression=compression)
    assert list(pbwalk.records(files, type="tensorflow.Example")) == examples * 2
