"""Queries over many record files on a Dask cluster. Needs the `dask` package."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import dask  # type: ignore[import-not-found, unused-ignore]
import dask.bag  # type: ignore[import-not-found, unused-ignore]

from ._errors import fail
from ._files import OpenOptions, records
from ._schema import Path, Schema, encode_paths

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
    names. A schema is loaded here and sent to the workers. The query runs there, in C.
    """
    shards = [shard for pattern in encode_paths(paths) for shard in _expand(pattern)]
    if not shards:
        raise fail("argument", "no files were given")
    schema = options.get("schema")
    if schema is not None and not isinstance(schema, Schema):
        options["schema"] = Schema.load(schema)
    options["hints"] = [os.path.abspath(path) for path in encode_paths(options.get("hints", ()))]
    job = _Job(expression, dict(variables or {}), options)
    # A misspelt field fails now, and not once on every worker.
    with records(shards[0], **options) as first:
        first.query(expression, **job.variables)
    shared = dask.delayed(job, traverse=False)
    bag: dask.bag.Bag = dask.bag.from_delayed([dask.delayed(_run)(shared, s) for s in shards])
    return bag


class _Job:
    def __init__(self, expression: str, variables: dict[str, Any], options: OpenOptions) -> None:
        self.expression = expression
        self.variables = variables
        self.options = options


def _run(job: _Job, shard: bytes) -> list[Any]:
    with records(shard, **job.options) as opened:
        return list(opened.query(job.expression, **job.variables))


def _expand(pattern: bytes) -> list[bytes]:
    matches = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise fail("io", f"no file matches {os.fsdecode(pattern)!r}")
    return [os.path.abspath(match) for match in matches]
