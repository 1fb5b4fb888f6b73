"""Messages and results as tables, for whatever reads Arrow."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, Unpack, get_args, runtime_checkable

from . import _core
from ._errors import fail
from ._query import Query
from ._sources import OpenOptions, Sources, describe, find_inputs, is_path, listed


@runtime_checkable
class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


Columns: TypeAlias = str | Iterable[str] | Mapping[str, str | None] | ArrowSchema
TimeUnit: TypeAlias = Literal["ns", "us", "ms", "s"]


class Table:
    """Rows that are read whenever they are asked for: by pyarrow, polars, DuckDB or the like."""

    def __init__(self, handle: _core.Guarded) -> None:
        self._handle = handle
        self.column_names: list[str] = _core.table_schema(handle)[1]

    def __arrow_c_schema__(self) -> object:
        return _core.table_schema(self._handle)[0]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.table_stream(self._handle)

    def __repr__(self) -> str:
        return f"<pbwalk.Table of {', '.join(self.column_names) or 'no columns'}>"


def arrow_capsules(data: Any) -> object | None:
    """Those of a table or an array of Arrow's, or None for anything else."""
    kind = type(data)
    export = getattr(kind, "__arrow_c_stream__", None) or getattr(kind, "__arrow_c_array__", None)
    return export(data) if export else None


def _spell(columns: Iterable[str] | Mapping[str, str | None]) -> str:
    types = columns if isinstance(columns, Mapping) else dict.fromkeys(columns)
    if not types or "" in types:
        raise fail("argument", "columns must have at least one name, and no empty one")
    return ",".join(
        re.sub(r"[,:\\]|^ | $", r"\\\g<0>", name) + ("" if type is None else f":{type}")
        for name, type in types.items()
    )


def _rewinder(sources: list[Any]) -> Callable[[], object] | None:
    files = [each for each in sources if not is_path(each)]
    if not files or not all(hasattr(each, "seekable") and each.seekable() for each in files):
        return None
    starts = [(each, each.tell()) for each in files]
    return lambda: [each.seek(start) for each, start in starts]


def table(
    source: Sources | ArrowStream | ArrowArray,
    query: str | Query | None = None,
    columns: Columns | None = None,
    *,
    time_unit: TimeUnit = "ns",
    recursion: int = 3,
    jobs: int = 1,
    **options: Unpack[OpenOptions],
) -> Table:
    """A row for each message of the source, or for each result of the query.

    The source is as for `records`, or an Arrow array of serialized messages. `columns` has names,
    or names with types, such as `{"tags": "list<string>"}`, where "*" stands for all the others;
    or it is an Arrow schema. Messages of recursive types are structs for `recursion` levels.
    """
    units = get_args(TimeUnit)
    if time_unit not in units:
        raise fail("argument", f"time_unit must be one of {', '.join(units)}, not {time_unit!r}")
    if not 1 <= operator.index(recursion) < 1 << 32:
        raise fail("argument", f"recursion must be at least 1, not {recursion}")
    schema = names = None
    if isinstance(columns, ArrowSchema):
        schema = columns.__arrow_c_schema__()
    elif columns is not None:
        names = columns if isinstance(columns, str) else _spell(columns)
    if not isinstance(query, Query):
        query = Query(query or "", limits=options.get("limits"))
    messages = arrow_capsules(source)
    sources = [] if messages else listed(source)
    inputs = describe(find_inputs(sources) if not messages else [], options, jobs)
    layout = (names, schema, units.index(time_unit), recursion)
    return Table(_core.open_table(inputs, query._source(), *layout, messages, _rewinder(sources)))
