"""A table in parts, for the workers of a cluster. Needs pyarrow."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import pyarrow  # type: ignore[import-not-found, import-untyped, unused-ignore]

from ._errors import Error, fail, make_error
from ._files import records
from ._query import Query
from ._schema import Path, encode_paths
from ._sources import OpenOptions, checked_count, expand
from ._table import table

PARTITION_SIZE = 128 << 20


class Partition(NamedTuple):
    path: bytes
    byte_range: tuple[int, int] | None
    file_number: int
    modified: int
    """So that a scheduler does not take its result for that of the file's earlier content."""


def _files_at(path: bytes) -> list[bytes]:
    """A folder stands for its files, but for those that Hadoop hides, such as _SUCCESS."""
    if not os.path.exists(path):
        name = os.fsdecode(path)
        raise make_error("io", f"there is no file {name!r}", file=name, number=errno.ENOENT)
    if not os.path.isdir(path):
        return [path]
    names = sorted(name for name in os.listdir(path) if not name.startswith((b"_", b".")))
    return [os.path.join(path, name) for name in names]


def find_files(paths: Path | Iterable[Path]) -> list[bytes]:
    files = []
    for given in encode_paths(paths):
        path = re.sub(rb"^file:(//)?(?=/)", b"", given)
        if re.match(rb"\w+://", path):
            advice = "mount it where every worker has it under one name"
            raise fail("argument", f"{os.fsdecode(path)} is no local path; {advice}")
        files += [os.path.abspath(file) for match in expand(path) for file in _files_at(match)]
    if not files:
        raise fail("argument", "no files were given")
    return files


def replace_types(type: Any, replace: Callable[[Any], Any]) -> Any:
    """The Arrow schema or type, with each type that holds no other replaced."""

    def inner(field: Any) -> Any:
        return field.with_type(replace_types(field.type, replace))

    if isinstance(type, pyarrow.Schema):
        return pyarrow.schema(map(inner, type))
    if pyarrow.types.is_struct(type):
        return pyarrow.struct(map(inner, type))
    if pyarrow.types.is_map(type):
        return pyarrow.map_(inner(type.key_field), inner(type.item_field))
    return pyarrow.list_(inner(type.value_field)) if pyarrow.types.is_list(type) else replace(type)


def without_dictionary(type: Any) -> Any:
    return type.value_type if pyarrow.types.is_dictionary(type) else type


class Dataset:
    """What all the partitions share, settled once so that they agree. It is sent to the workers."""

    def __init__(
        self, files: Sequence[bytes], query: str | Query | None, columns: Any, **options: Any
    ) -> None:
        for name in ("skip", "byte_range"):
            if options.pop(name, None):
                raise fail("argument", f"{name} cannot be shared out among partitions")
        self._sample = {name: options.pop(name) for name in ("sample", "seed") if name in options}
        # The largest, because an empty shard says nothing of its type.
        largest = max(files, key=os.path.getsize)
        with records(largest, **_opening(options | self._sample)) as sample:
            settled = {"type": sample.type, "no_schema": False}
            settled |= dict.fromkeys(["schema", "include", "hints"])
            self._has_records = sample.framing != "single"
        if options.get("no_schema"):
            # All the files have a say in a type that is inferred.
            with records(files, **_opening(options)) as sample:
                settled["type"] = sample.type
        self._query = query
        self._options = options | settled
        everything = table(files, query, columns, **{"jobs": os.cpu_count() or 1} | self._options)
        self.schema = pyarrow.schema(everything)

    def _is_divisible(self, path: bytes) -> bool:
        try:
            records(path, **_opening(self._options | {"byte_range": (0, 0)})).close()
        except Error as error:
            if error.status != "argument":
                raise
            return False
        return True

    def divide(self, files: Sequence[bytes], size: int) -> list[Partition]:
        """A partition for each file, or for each `size` bytes or less of uncompressed TFRecord."""
        size = checked_count("partition_size", size, 1)
        partitions = []
        for number, path in enumerate(files):
            stat = os.stat(path)
            count = -(-stat.st_size // size)
            ranges: list[tuple[int, int] | None] = [None]
            if count > 1 and self._is_divisible(path):
                ends = [stat.st_size * i // count for i in range(count + 1)]
                ranges = [(ends[i], ends[i + 1]) for i in range(count)]
            # By itself, an empty file with no telling name reads as one empty message.
            if count or not self._has_records:
                partitions += [Partition(path, each, number, stat.st_mtime_ns) for each in ranges]
        return partitions

    def read(self, partition: Partition, names: Sequence[str] | None = None) -> Iterator[Any]:
        """Its record batches, with all the columns or with those that are named."""
        schema = self.schema if names is None else pyarrow.schema(map(self.schema.field, names))
        options = self._options | self._sample | {"byte_range": partition.byte_range}
        if options.get("sample") is not None:
            options["seed"] = (options.get("seed", 0) + (partition.file_number << 32)) % (1 << 64)
        part = table(partition.path, self._query, schema, **options)
        yield from pyarrow.RecordBatchReader.from_stream(part)


def _opening(options: dict[str, Any]) -> OpenOptions:
    known = OpenOptions.__optional_keys__
    return cast(OpenOptions, {name: value for name, value in options.items() if name in known})
