"""Queries over many record files on a Dask cluster. Needs the `dask` package."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import dask  # type: ignore[import-not-found, unused-ignore]
import dask.bag  # type: ignore[import-not-found, unused-ignore]

from ._errors import fail
from ._files import load, records
from ._query import Query
from ._schema import Path, encode_paths
from ._sources import OpenOptions, expand

__all__ = ["query"]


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
    options.update({"type": sample.type, "schema": None, "hints": None})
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
