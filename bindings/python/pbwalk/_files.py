"""Files of one message, and streams of many."""

from __future__ import annotations

import operator
import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypedDict, Unpack, cast

from . import _core
from ._errors import fail
from ._limits import Limits
from ._query import Query
from ._schema import (
    Data,
    MessageType,
    Path,
    Schema,
    as_bytes,
    encode_paths,
    read_hints,
    remember_hints,
    type_of,
)

if TYPE_CHECKING:
    from ._message import Message

# For type checkers only. A name is looked up in the library.
Format: TypeAlias = Literal["binary", "json", "text", "hex", "base64"]
Framing: TypeAlias = Literal[
    "single",
    "delimited",
    "tfrecord",
    "grpc",
    "lines",
    "u32be",
    "u32le",
    "u64be",
    "u64le",
    "concatenated",
    "array",
    "separated",
]
Compression: TypeAlias = Literal["none", "gzip", "zlib", "zstd"]


class OpenOptions(TypedDict, total=False):
    """What is left out is detected from the file's name and content."""

    type: MessageType | str | None
    schema: Schema | Path | Iterable[Path] | None
    format: Format | None
    framing: Framing | None
    compression: Compression | None
    envelope: str | int | None
    """Around each message: "confluent", "k8s", or a number of bytes to skip."""
    no_checksums: bool
    """Read TFRecord without verifying it."""
    no_schema: bool
    """Infer the type from all the file's messages, as `infer` does."""
    hints: Path | Iterable[Path] | None
    """For the schema that opening loads. One that is loaded already has its own."""
    allow_missing_imports: bool
    """For that schema too."""
    skip_corrupt: bool
    """Pass over a bad record with a warning."""
    ignore_unknown: bool
    """In JSON and text, drop the names that the schema lacks."""
    mmap: bool
    """False reads the file instead, for one that might be cut short while it is in use."""
    limits: Limits | None


def _number_of(what: str, choice: str | None) -> int:
    names = _core.names[what][1:]
    if choice is not None and choice not in names:
        raise fail("argument", f"{what} must be one of {', '.join(names)}, not {choice!r}")
    return 0 if choice is None else names.index(choice) + 1


def _layout(
    format: str | None, framing: str | None, compression: str | None, envelope: str | int | None
) -> tuple[int, int, int, str | None]:
    return (
        _number_of("format", format),
        _number_of("framing", framing),
        _number_of("compression", compression),
        None if envelope is None else str(envelope),
    )


def _reading(options: OpenOptions) -> _core._Reading:
    if unexpected := options.keys() - OpenOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
    layout = _layout(
        options.get("format"),
        options.get("framing"),
        options.get("compression"),
        options.get("envelope"),
    )
    return layout, (
        options.get("skip_corrupt", False),
        options.get("ignore_unknown", False),
        not options.get("mmap", True),
        options.get("no_checksums", False),
        options.get("no_schema", False),
    )


def _open(source: bytes, is_content: bool, options: OpenOptions) -> _core.Guarded:
    reading = _reading(options)
    type = options.get("type")
    schema = options.get("schema")
    hints = encode_paths(options.get("hints"))
    is_lenient = options.get("allow_missing_imports", False)
    if schema is not None and not isinstance(schema, Schema):
        needed = type if isinstance(type, str) else ()
        schema = Schema.load(schema, hints=hints, needed=needed, allow_missing_imports=is_lenient)
        hints = hints if isinstance(type, MessageType) else ()
    stream = _core.open(
        source,
        is_content,
        type._handle if isinstance(type, MessageType) else None,
        None if isinstance(type, MessageType) else type,
        schema._handle if schema else None,
        reading,
        options.get("limits"),
        hints,
        is_lenient,
    )
    if not schema and not isinstance(type, MessageType):
        remember_hints(_core.describe_stream(stream)[0], read_hints(hints))
    return stream


def _only_message(stream: _core.Guarded) -> Message:
    message = _core.next_message(stream, True)
    assert message is not None
    return message


def load(path: Path, **options: Unpack[OpenOptions]) -> Message:
    """The one message of a file. Binary content is mapped, and read only as far as it is used."""
    return _only_message(_open(os.fsencode(path), False, options))


def loads(data: Data, **options: Unpack[OpenOptions]) -> Message:
    """As `load`, for a file's content. A `bytes` is not copied."""
    return _only_message(_open(as_bytes(data), True, options))


def infer(paths: Path | Iterable[Path], **options: Unpack[OpenOptions]) -> str:
    """The text of a .proto file for all the messages of the files. Its first message is `Root`."""
    if given := options.keys() & {"type", "schema", "hints", "no_schema"}:
        raise TypeError(f"unexpected keyword argument {min(given)!r}")
    return _core.infer(_reading(options), options.get("limits"), encode_paths(paths))


class Records:
    """The messages of a file, one after another. Each stays valid after the file is closed."""

    def __init__(self, stream: _core.Guarded, jobs: int = 1) -> None:
        self._stream = stream
        self._jobs = jobs
        self._run: _core.Guarded | None = None
        self._ahead: deque[Message] = deque()
        handle, framing = _core.describe_stream(stream)
        self.type: MessageType = type_of(handle)
        self.framing: Framing = cast(Framing, _core.names["framing"][framing])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        message = _core.next_message(self._stream, False) if self._jobs == 1 else self._take()
        if message is None:
            raise StopIteration
        return message

    def _take(self) -> Message | None:
        self._run = self._run or _core.start(None, self._stream, self._jobs)
        if not self._ahead:
            self._ahead.extend(_core.fetch(self._run) or ())
        return self._ahead.popleft() if self._ahead else None

    def query(self, expression: str | Query, /, **variables: Any) -> Iterator[Any]:
        """The results for each remaining record. The loop runs in C, and reads ahead."""
        return Query._for(expression, self.type, variables).run(self)

    def close(self) -> None:
        _core.close(self._stream)
        self._ahead.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def records(path: Path, *, jobs: int = 1, **options: Unpack[OpenOptions]) -> Records:
    """Opens a file of records in any framing, compressed or not.

    With `jobs`, that many threads read ahead for one loop or one query, in the file's order.
    """
    if operator.index(jobs) < 1:
        raise fail("argument", f"jobs must be at least 1, not {jobs}")
    return Records(_open(os.fsencode(path), False, options), min(jobs, 1 << 16))


def write_records(
    path: Path,
    messages: Iterable[Message],
    *,
    framing: Framing | None = None,
    format: Format | None = None,
    compression: Compression | None = None,
    envelope: str | None = None,
) -> None:
    """Writes messages of one type as a file of records, whole or not at all.

    What is left out follows the name. Beyond that, binary is framed as TFRecord and JSON as lines.
    An envelope is "confluent:ID" or "k8s:API_VERSION".
    """
    layout = _layout(format, framing, compression, envelope)
    _core.write(os.fsencode(path), messages, layout, False)


def save(
    path: Path,
    message: Message,
    format: Format | None,
    compression: Compression | None,
    envelope: str | None,
) -> None:
    _core.write(os.fsencode(path), [message], _layout(format, None, compression, envelope), True)
