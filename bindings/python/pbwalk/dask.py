"""Queries and tables over many record files on a Dask cluster. Needs the `dask` package."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import dask  # type: ignore[import-not-found, unused-ignore]
import dask.bag  # type: ignore[import-not-found, unused-ignore]

from ._errors import fail
from ._files import load, records
from ._query import Query
from ._schema import Path, encode_paths
from ._sources import OpenOptions, expand

if TYPE_CHECKING:
    from ._partitions import Dataset, Partition

__all__ = ["query", "table"]


def table(
    paths: Path | Iterable[Path],
    query: str | Query | None = None,
    columns: Any = None,
    *,
    partition_size: int | None = None,
    **options: Any,
) -> Any:
    """`pbwalk.table` as a Dask DataFrame with Arrow's types. Needs pandas and pyarrow too.

    `paths` are files, folders or glob patterns, which every worker must be able to read under the
    same names. Each file is a partition, but uncompressed TFRecord is divided into byte ranges of
    at most `partition_size`, by default 128 MiB. The columns are settled here, and a worker reads
    only those that the computation uses.
    """
    import dask.dataframe  # type: ignore[import-not-found, unused-ignore]

    from ._partitions import PARTITION_SIZE, Dataset, find_files

    files = find_files(paths)
    dataset = Dataset(files, query, columns, **options)
    size = PARTITION_SIZE if partition_size is None else partition_size
    partitions: list[Partition | None] = [*dataset.divide(files, size)]
    return dask.dataframe.from_map(
        _read_frame,
        partitions or [None],
        args=[dataset],
        meta=_read_frame(None, dataset),
        label="pbwalk",
        enforce_metadata=False,
    )


def _read_frame(
    partition: Partition | None, dataset: Dataset, columns: Sequence[str] | None = None
) -> Any:
    import pandas  # type: ignore[import-not-found, import-untyped, unused-ignore]
    import pyarrow  # type: ignore[import-not-found, import-untyped, unused-ignore]

    from ._partitions import replace_types, without_dictionary

    wanted = dataset.schema.names if columns is None else list(columns)
    names = wanted or dataset.schema.names[:1]  # To count the rows by.
    schema = pyarrow.schema(map(dataset.schema.field, names))
    rows = pyarrow.Table.from_batches(dataset.read(partition, names) if partition else [], schema)
    # NumPy's types would depend on whether a partition has a null, and dictionaries differ too.
    rows = rows.cast(replace_types(schema, without_dictionary))
    return rows.to_pandas(types_mapper=pandas.ArrowDtype)[wanted]


def query(
    paths: Path | Iterable[Path],
    expression: str = ".",
    *,
    variables: Mapping[str, Any] | None = None,
    **options: Unpack[OpenOptions],
) -> dask.bag.Bag:
    """A bag of the query's results over every record, with one partition for each file.

    `paths` are files or glob patterns, which every worker must be able to read under the same
    names. The type is settled here and sent to the workers with its schema and hints. The query
    runs there, in C.
    """
    shards = [os.path.abspath(shard) for each in encode_paths(paths) for shard in expand(each)]
    if not shards:
        raise fail("argument", "no files were given")
    # The largest, because an empty shard says nothing of its type.
    with records(max(shards, key=os.path.getsize), **options) as sample:
        # A misspelt field fails now, and not once on every worker.
        compiled = Query(expression, sample.type, variables=variables)
    options.update({"type": sample.type, "schema": None, "include": None, "hints": None})
    job = _Job(compiled, options, sample.framing != "single")
    shared = dask.delayed(job, traverse=False)
    bag: dask.bag.Bag = dask.bag.from_delayed([dask.delayed(_run)(shared, s) for s in shards])
    return bag


class _Job:
    def __init__(self, query: Query, options: OpenOptions, has_records: bool) -> None:
        self.query = query
        self.options = options
        self.has_records = has_records


def _run(job: _Job, shard: bytes) -> list[Any]:
    with records(shard, **job.options) as opened:
        # By itself, an empty file with no telling name reads as one empty message.
        is_suspect = job.has_records and opened.framing == "single"
        if is_suspect and not load(shard, **job.options).byte_size():
            return []
        return list(job.query.run(opened))
