"""What the command reports, as data. The keys are those of its `--to json`."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias, Unpack, cast

from . import _core, _sources
from ._bridge import Described, file_of
from ._errors import fail
from ._limits import Limits
from ._message import Message
from ._schema import Enum, MessageType, Path, Schema, encode_paths, type_of
from ._sources import Input, OpenOptions, Source, find_inputs, is_several

Subject: TypeAlias = Source | Message
Names: TypeAlias = str | Iterable[str]


class Verdict(dict[str, Any]):
    """What `check` found. It is as true as its "ok", so `assert pbwalk.check(...)` can fail."""

    def __bool__(self) -> bool:
        return bool(self["ok"])


class ReportOptions(OpenOptions, total=False):
    no_hints: bool
    limit: int | None
    """Of the records of each file."""


def _encode_names(names: Names) -> tuple[bytes, ...]:
    return tuple(name.encode() for name in ([names] if isinstance(names, str) else names))


def _positive(name: str, number: int | None, bits: int = 32) -> int:
    """0 for None."""
    if number is not None and operator.index(number) < 1:
        raise fail("argument", f"{name} must be at least 1, not {number}")
    return min(number or 0, (1 << bits) - 1)


def _one_input(source: Subject) -> Input:
    if is_several(source):
        raise fail("argument", "expected one file or message, not a list or a pattern")
    return find_inputs(source, takes_messages=True)[0]


def _job(inputs: list[Input], options: ReportOptions, jobs: int = 1) -> _core._Job:
    no_hints, limit = options.pop("no_hints", False), options.pop("limit", None)
    return _sources.describe(inputs, options, jobs), no_hints, _positive("limit", limit, 64)


def summary(
    source: Subject | Iterable[Subject],
    *,
    total: bool = False,
    stats: bool = False,
    jobs: int = 1,
    **options: Unpack[ReportOptions],
) -> Any:
    """A dict of the facts of a file or a message.

    Of a list or a pattern, a list of such dicts; or with `total`, one for all their records.
    """
    is_list = is_several(source) and not total
    job = _job(find_inputs(source, takes_messages=True), options, jobs)
    summaries = _core.summary(job, is_list, total, stats)
    return summaries if is_list else summaries[0]


def check(
    source: Subject | Iterable[Subject],
    *,
    strict: bool = False,
    finite: bool = False,
    no_rules: bool = False,
    full: bool = False,
    jobs: int = 1,
    **options: Unpack[ReportOptions],
) -> Any:
    """The Verdict on every byte of a file or a message; of a list or a pattern, a list of them.

    Damage is among its "faults". Only what cannot be checked at all raises.
    """
    if options.get("skip_corrupt"):
        raise fail("argument", "check goes on past bad records, so skip_corrupt= has no effect")
    job = _job(find_inputs(source, takes_messages=True), options, jobs)
    verdicts = list(map(Verdict, _core.check(job, strict, no_rules, full, finite)))
    return verdicts if is_several(source) else verdicts[0]


def diff(
    old: Subject,
    new: Subject,
    *,
    key: Names = (),
    ignore: Names = (),
    tolerance: float = 0,
    relative_tolerance: float = 0,
    full: bool = False,
    summary: bool = False,
    **options: Unpack[ReportOptions],
) -> list[dict[str, Any]]:
    """The differences in content between two files or messages: empty if they are equal."""
    inputs = [_one_input(old), _one_input(new)]
    keys, paths = _encode_names(key), _encode_names(ignore)
    job = _job(inputs, options)
    return _core.diff(job, keys, paths, tolerance, relative_tolerance, full, summary)


def size(
    source: Subject,
    *,
    depth: int | None = None,
    top: int = 10,
    jobs: int = 1,
    **options: Unpack[ReportOptions],
) -> dict[str, Any]:
    """Where the bytes of a file or a message are: a "tree" of paths, and the "largest" elements."""
    job = _job([_one_input(source)], options, jobs)
    return _core.measure(job, _positive("depth", depth), _positive("top", top))


def compat(
    old: Schema | Path | Described,
    new: Schema | Path | Described,
    *,
    include: Path | Iterable[Path] = (),
    exclude: Path | Iterable[Path] = (),
    allow: Path | Iterable[Path] = (),
    fail_on: Names = "any",
    breaking_only: bool = False,
    allow_missing_imports: bool = False,
    limits: Limits | None = None,
) -> list[dict[str, Any]]:
    """What changed between two revisions of a schema, and which formats each change "breaks".

    A path is a .proto file, a folder, a descriptor set, a program or "git:REF[:PATH]".
    """
    old, new = (Schema.load(each) if file_of(each) else each for each in (old, new))
    roots, left_out = encode_paths(include), encode_paths(exclude)
    if not isinstance(old, Schema) and not isinstance(new, Schema):
        before, after = _core.load_revisions(
            os.fsencode(old), os.fsencode(new), roots, left_out, allow_missing_imports, limits
        )
    elif not isinstance(old, Schema) or not isinstance(new, Schema):
        raise fail("type", "give two paths or two schemas; Schema.load makes one of a path")
    elif roots or left_out or allow_missing_imports:
        raise fail("argument", "include=, exclude= and allow_missing_imports= are for paths")
    else:
        before, after = old._handle, new._handle
    breaks = fail_on if isinstance(fail_on, str) else ",".join(fail_on)
    return _core.compat(before, after, breaks, encode_paths(allow), breaking_only, limits)


def describe(
    symbol: str | MessageType | Enum | Message | Schema | Described | None = None,
    *,
    schema: Schema | Path | Iterable[Path] | Described | None = None,
) -> Any:
    """A dict of a message, field, enum, service, method or file, with its options and comments.

    A name is looked for in `schema`, or else among the built-in ones. Of a Schema, or with no
    symbol, the result is a list of all the files.
    """
    if isinstance(symbol, Message):
        symbol = type_of(_core.type_of(symbol))
    file = file_of(symbol)
    if (file or isinstance(symbol, MessageType | Enum | Schema)) and schema is not None:
        raise fail("argument", "this symbol has its own schema, so schema= has no effect")
    if file:
        descriptor: Any = getattr(symbol, "DESCRIPTOR", symbol)
        schema, symbol = file, getattr(descriptor, "full_name", file.name)
    elif isinstance(symbol, Schema):
        symbol, schema = None, symbol
    elif isinstance(symbol, MessageType | Enum):
        schema, symbol = symbol.schema, symbol.full_name
    elif not isinstance(symbol, str | None):
        raise fail("type", f"expected a name, such as a full_name, not {type(symbol).__name__}")
    if not isinstance(schema, Schema):
        schema = Schema.builtin() if schema is None else Schema.load(schema)
    return _core.describe(_outline_of(schema._handle), cast("str | None", symbol))


_outline_of = lru_cache(maxsize=4)(_core.outline)
