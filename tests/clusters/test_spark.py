"""spark.read.format("pbwalk"), which Spark finds by itself."""

import contextlib
import os
import sys

import pytest
from pyspark.sql import SparkSession, functions

from tests.support.cli import SAMPLES


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {
        "JAVA_HOME": f"{sys.prefix}/lib/jvm",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with contextlib.chdir(SAMPLES):  # Where its relative paths start.
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def rows_of(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


def test_one_file_is_divided_and_each_record_read_once(spark, readings):
    reader = spark.read.format("pbwalk").options(partition_size=readings.fifth, **readings.options)
    frame = reader.load(readings.path)
    assert dict(frame.dtypes) == {
        "id": "bigint",
        "kind": "string",
        "rare": "int",
        "hash": "decimal(20,0)",
        "at": "timestamp",
        "parts": "array<struct<kind:string,size:bigint>>",
        "tags": "map<string,string>",
        "blob": "binary",
    }
    more = {"at": functions.unix_seconds("at"), "partition": functions.spark_partition_id()}
    rows = rows_of(frame.withColumns(more))
    assert {row.pop("partition") for row in rows} == set(range(5))
    assert rows == readings.rows


def test_every_shard_has_the_columns_of_all(spark, shards):
    assert rows_of(spark.read.format("pbwalk").load(shards.path)) == shards.rows


def test_a_query_with_variables_over_several_paths(spark, readings):
    options = {
        "query": "select(.id < $end) | {id, n: (.parts | length)}",
        "variables": '{"end": 2}',
    }
    reader = spark.read.format("pbwalk").options(**options, **readings.options)
    frame = reader.load([readings.path] * 2)
    assert rows_of(frame) == [{"id": 0, "n": 0}, {"id": 1, "n": 1}] * 2


def test_a_schema_of_sparks_chooses_the_columns(spark, readings):
    reader = spark.read.format("pbwalk").options(**readings.options)
    frame = reader.schema("hash decimal(20,0), kind string, id double").load(readings.path)
    names = ["hash", "kind", "id"]
    assert rows_of(frame) == [{name: row[name] for name in names} for row in readings.rows]


def test_mistakes_are_named(spark, readings, tmp_path):
    def load(path=readings.path, **options):
        return spark.read.format("pbwalk").options(**readings.options | options).load(path)

    with pytest.raises(Exception, match="no option 'partitionsize'"):
        load(partitionSize=5)
    with pytest.raises(Exception, match="no local path"):
        load("nowhere://bucket/a.tfrecord")
    with open(readings.path, "rb") as whole:
        (tmp_path / "cut.tfrecord").write_bytes(whole.read()[:-1])
    with pytest.raises(Exception, match="the file is cut"):
        load(f"file://{tmp_path}/cut.tfrecord").count()
    assert load(f"{tmp_path}/cut*", skip_corrupt=True).count() == len(readings.rows) - 1


def test_the_manual_runs(spark, manual):
    names = {"spark": spark}
    exec(manual("spark.read"), names)
    assert names["trees"].count() == 20
