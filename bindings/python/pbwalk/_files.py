"""Files of one message, and streams of many."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from . import _core
from ._bridge import Described, Generated
from ._errors import fail
from ._query import Query
from ._schema import (
    Data,
    MessageType,
    Path,
    Schema,
    as_bytes,
    as_message,
    as_type,
    read_hints,
    remember_hints,
    type_of,
)
from ._sources import (
    Compression,
    Format,
    Framing,
    Input,
    OpenOptions,
    Source,
    Sources,
    Target,
    checked_count,
    describe,
    find_inputs,
    input_of,
    layout_of,
    output_of,
)
from ._table import ArrowArray, ArrowStream, arrow_capsules

if TYPE_CHECKING:
    from ._message import Message


def _open(
    inputs: Sequence[Input], options: OpenOptions, jobs: int = 1, content: bytes | None = None
) -> _core.Guarded:
    description = describe(inputs, options, jobs)
    stream = _core.open(description, content)
    if options.get("schema") is None and isinstance(options.get("type"), str | None):
        remember_hints(_core.describe_stream(stream)[0], read_hints(description.hints))
    return stream


def _only_message(stream: _core.Guarded) -> Message:
    message = _core.next_message(stream, True)
    assert message is not None
    return message


def load(path: Source, **options: Unpack[OpenOptions]) -> Message:
    """The one message of a file, or of the rest of a binary file object.

    Binary content at a path is mapped, and read only as far as it is used.
    """
    return _only_message(_open([input_of(path)], options))


def loads(data: Data, **options: Unpack[OpenOptions]) -> Message:
    """As `load`, for a file's content. A `bytes` is not copied."""
    return _only_message(_open([], options, content=as_bytes(data)))


def infer(paths: Sources, *, limit: int | None = None, **options: Unpack[OpenOptions]) -> str:
    """The text of a .proto file for all the messages of the files. Its first message is `Root`."""
    if given := options.keys() & {"type", "schema", "include", "hints", "no_schema"}:
        raise TypeError(f"unexpected keyword argument {min(given)!r}")
    count = 0 if limit is None else checked_count("limit", limit, 1)
    return _core.infer(describe(find_inputs(paths), options), count)


class Records:
    """The messages of files, one after another. Each stays valid after the files are closed.

    `type` and `framing` are those of the first file that is not empty.
    """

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


def records(path: Sources, *, jobs: int = 1, **options: Unpack[OpenOptions]) -> Records:
    """Opens records in any framing, compressed or not.

    They come from a path, a glob pattern, a binary file object or a socket, or a list of those.
    With `jobs`, that many threads read ahead for one loop or one query, which keep their order.
    """
    return Records(_open(find_inputs(path), options, jobs), min(jobs, 1 << 16))


def _write(
    path: Target,
    messages: object,
    layout: _core._Layout,
    is_one: bool,
    split: int | None = None,
    row_type: MessageType | None = None,
    external_data: Path | None = None,
    inline_data: bool = False,
) -> None:
    output = output_of(path)
    count = 0 if split is None else checked_count("split", split, 1)
    rows = row_type._handle if row_type else None
    data_file = None if external_data is None else os.fsencode(external_data)
    _core.write(output, messages, layout, is_one, count, rows, data_file, inline_data)
    if output[1] and (flush := getattr(path, "flush", None)):
        flush()


def write_records(
    path: Target,
    messages: Iterable[Message | Generated] | ArrowStream | ArrowArray,
    *,
    type: MessageType | str | Described | None = None,
    schema: Schema | Path | Iterable[Path] | Described | None = None,
    framing: Framing | None = None,
    format: Format | None = None,
    compression: Compression | None = None,
    envelope: str | None = None,
    split: int | None = None,
) -> None:
    """Writes messages of one type as a file of records, whole or not at all, or to a file object.

    What is left out follows the name. Beyond that, binary is framed as TFRecord and JSON as lines.
    An envelope is "confluent:ID" or "k8s:API_VERSION". With `split`, a new file starts after so
    many messages, and "%d" in the path stands for its number.

    With a `type`, it takes a table instead, such as a DataFrame, and each row becomes a message.
    """
    layout = layout_of(format, framing, compression, envelope)
    rows = arrow_capsules(messages)
    if rows is None and (type is not None or schema is not None):
        raise fail("type", "type= and schema= are for a table of Arrow's; messages have their own")
    if rows is None:
        given = cast(Iterable[Any], messages)
        own = (each if isinstance(each, _core.Message) else as_message(each) for each in given)
        return _write(path, own, layout, False, split)
    if type is None:
        raise fail("argument", "a table needs type=, the type of the messages to make of its rows")
    if isinstance(type, str):
        if schema is None:
            schema = Schema.builtin()
        elif not isinstance(schema, Schema):
            schema = Schema.load(schema, needed=type)
        type = schema.message(type)
    return _write(path, rows, layout, False, split, as_type(type))


def save(
    path: Target,
    message: Message,
    format: Format | None,
    compression: Compression | None,
    envelope: str | None,
    external_data: Path | None,
    inline_data: bool,
) -> None:
    layout = layout_of(format, None, compression, envelope)
    _write(path, [message], layout, True, external_data=external_data, inline_data=inline_data)
