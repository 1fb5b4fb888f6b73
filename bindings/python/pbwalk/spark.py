"""A data source for Spark 4: `spark.read.format("pbwalk")`. Needs pyspark and pyarrow."""

# mypy: disable-error-code="import-not-found, import-untyped, misc"

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ._errors import fail
from ._limits import Limits
from ._partitions import (
    PARTITION_SIZE,
    Dataset,
    Partition,
    find_files,
    replace_types,
    without_dictionary,
)
from ._query import Query

__all__ = ["DefaultSource"]

# Options. Spark makes a string of each.


def _flag(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"(\d+) *([kmgt]?)(?:i?b)?", text.strip().lower())):
        raise ValueError
    return int(found[1]) << 10 * (" kmgt".index(found[2] or " "))


def _paths(text: str) -> list[str]:
    return list(json.loads(text)) if text.startswith('["') else [text]


_OPTIONS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["path", "paths", "schema", "include", "hints"], _paths),
    **dict.fromkeys(["type", "query", "columns", "time_unit"], str),
    **dict.fromkeys(["format", "framing", "compression", "envelope"], str),
    **dict.fromkeys(["skip_corrupt", "ignore_unknown", "no_checksums", "no_schema"], _flag),
    **dict.fromkeys(["allow_missing_imports", "mmap"], _flag),
    **dict.fromkeys(["seed", "recursion", "jobs"], int),
    "sample": float,
    "partition_size": _size,
    "variables": lambda text: dict(json.loads(text)),
    "limits": lambda text: Limits(**json.loads(text)),
}


def _parse(options: Mapping[str, str]) -> dict[str, Any]:
    parsed = {}
    for name, text in options.items():
        if name not in _OPTIONS:
            raise fail("argument", f"no option {name!r}; there are {', '.join(sorted(_OPTIONS))}")
        try:
            parsed[name] = _OPTIONS[name](text)
        except (ValueError, TypeError):
            raise fail("argument", f"the option {name} cannot be {text!r}") from None
    return parsed


# Types. Spark has no dictionaries, and no unsigned integers.

_WHOLE_DECIMAL = pyarrow.decimal128(20, 0)


def _for_spark(type: Any) -> Any:
    wider = {pyarrow.uint32(): pyarrow.int64(), pyarrow.uint64(): _WHOLE_DECIMAL}
    return wider.get(type, without_dictionary(type))


def _from_spark(type: Any) -> Any:
    return pyarrow.uint64() if type == _WHOLE_DECIMAL else type


class DefaultSource(DataSource):
    """Reads what `pbwalk.table` does, and takes its options. Spark finds it if pip installed it.

    Otherwise, call `spark.dataSource.register(DefaultSource)`.
    """

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._options = {"time_unit": "us"} | _parse(options)
        self._files = find_files(self._options.pop("paths", []) + self._options.pop("path", []))
        self._partition_size = self._options.pop("partition_size", PARTITION_SIZE)
        if "variables" in self._options:
            query, variables = self._options.get("query", "."), self._options.pop("variables")
            self._options["query"] = Query(query, variables=variables)
        self._dataset: Dataset | None = None

    @classmethod
    def name(cls) -> str:
        return "pbwalk"

    def schema(self) -> Any:
        self._dataset = Dataset(self._files, **{"query": None, "columns": None} | self._options)
        return from_arrow_schema(replace_types(self._dataset.schema, _for_spark))

    def reader(self, schema: Any) -> _Reader:
        wanted = to_arrow_schema(schema)
        # Spark does not ask for the schema if the user gave one.
        if not (dataset := self._dataset):
            if "columns" in self._options:
                raise fail("argument", "give the option columns or a schema, not both")
            columns = replace_types(wanted, _from_spark)
            dataset = Dataset(self._files, columns=columns, **{"query": None} | self._options)
        return _Reader(dataset, dataset.divide(self._files, self._partition_size), wanted)


class _Reader(DataSourceReader):
    def __init__(self, dataset: Dataset, partitions: list[Partition], schema: Any) -> None:
        self._dataset = dataset
        self._partitions = partitions
        self._schema = schema

    def partitions(self) -> list[Any]:
        # Every task gets a copy of this object, and needs only its own partition.
        partitions, self._partitions = self._partitions, []
        return [InputPartition(each) for each in partitions]

    def read(self, partition: Any) -> Iterator[Any]:
        """`partition` is None if there was none."""
        for batch in self._dataset.read(partition.value) if partition else ():
            yield batch.cast(self._schema)
