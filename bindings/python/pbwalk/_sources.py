"""Where messages are read from: paths, patterns, file objects, and lists of them."""

from __future__ import annotations

import errno
import io
import operator
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypedDict

from . import _core
from ._bridge import Described, is_generated
from ._errors import fail, make_error
from ._limits import Limits
from ._schema import MessageType, Path, Schema, as_message, as_type, encode_paths

# For type checkers only. A name is looked up in the library.
Format: TypeAlias = Literal["binary", "json", "text", "hex", "base64", "yaml"]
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
    "documents",
    "sstable",
]
Compression: TypeAlias = Literal["none", "gzip", "zlib", "zstd"]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class Socket(Protocol):
    def recv(self, size: int, /) -> bytes: ...
    def sendall(self, data: bytes, /) -> object: ...


class Opener(Protocol):
    """Gives a file in a `with` statement, as what `fsspec.open` returns does."""

    def __enter__(self) -> Readable: ...
    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> object: ...


Source: TypeAlias = Path | Readable | Socket | Opener
Sources: TypeAlias = Source | Iterable[Source]
Target: TypeAlias = Path | Writable | Socket


class OpenOptions(TypedDict, total=False):
    """What is left out is detected from the file's name and content."""

    type: MessageType | str | Described | None
    schema: Schema | Path | Iterable[Path] | Described | None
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
    include: Path | Iterable[Path] | None
    """The roots of that schema's imports."""
    allow_missing_imports: bool
    """For that schema too."""
    data_root: Path | None
    """A folder that links to external tensor data may lead into."""
    skip_corrupt: bool
    """Pass over a bad record with a warning."""
    ignore_unknown: bool
    """In JSON and text, drop the names that the schema lacks."""
    mmap: bool
    """False reads the file instead, for one that might be cut short while it is in use."""
    limits: Limits | None
    byte_range: tuple[int, int] | None
    """Only the records that start from one offset up to the other, in uncompressed TFRecord."""
    skip: int
    """Leave out so many records first, counted over all the files."""
    sample: float | None
    """Then keep each record with this probability."""
    seed: int
    """The same one gives the same sample."""


class Input(NamedTuple):
    name: bytes
    content: Callable[[int], bytes] | _core.Message | None = None
    """None if the name is a path."""


# File objects

# Their files go by the name of the compressed file that they stand on.
_COMPRESSING_MODULES = {"gzip", "bz2", "lzma", "compression", "zstandard", "lz4", "isal"}


def is_path(source: object) -> bool:
    return isinstance(source, str | bytes | os.PathLike)


def _name_of(file: object) -> bytes:
    names = (getattr(file, each, None) for each in ("name", "full_name", "path"))
    name = next((os.fsencode(each) for each in names if isinstance(each, str | bytes)), b"")
    if not _COMPRESSING_MODULES & {each.__module__.split(".")[0] for each in type(file).__mro__}:
        return name
    return os.path.splitext(name or _name_of(getattr(file, "fileobj", None)))[0]


def _method_of(file: object, usual: str, of_socket: str) -> Any:
    if isinstance(file, io.TextIOBase):
        raise fail("type", f'this file is open for text; open it with "{usual[0]}b"')
    if method := getattr(file, usual, None) or getattr(file, of_socket, None):
        return method
    advice = "; enter it first, in a `with` statement" if hasattr(file, "__enter__") else ""
    raise fail("type", f"expected a path or a binary file, not {type(file).__name__}{advice}")


def _would_block() -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "the file is not ready, and is set not to wait")


def _open_and_read(opener: Opener) -> Generator[bytes, int, None]:
    size = yield b""
    with opener as file:
        read = _reader_of(file)
        while block := read(size):
            size = yield block
    while True:
        yield b""


def _lazy_reader_of(opener: Opener) -> Callable[[int], bytes]:
    """It opens the file when its turn comes, and closes it at its end or when it is dropped."""
    blocks = _open_and_read(opener)
    next(blocks)

    def read(size: int) -> bytes:
        try:
            return blocks.send(size)
        except StopIteration:
            raise ValueError("the file was closed after it failed") from None

    return read


def _reader_of(file: Any) -> Callable[[int], bytes]:
    read = _method_of(file, "read", "recv")
    # `read` waits for all that it is asked for, which a live peer may never send.
    has_read1 = getattr(type(file), "read1", None) not in (None, io.BufferedIOBase.read1)
    is_live = has_read1 and not (hasattr(file, "seekable") and file.seekable())

    def read_some(size: int) -> bytes:
        # Where it would have to wait, `read1` says that the file has ended, and `read` does not.
        block = (is_live and file.read1(size)) or read(size)
        if block is None:
            raise _would_block()
        if isinstance(block, str):
            raise fail("type", 'this file is open for text; open it with "rb"')
        return block if isinstance(block, bytes) else bytes(memoryview(block))

    return read_some


def output_of(target: Any) -> tuple[bytes, Callable[[bytes], None] | None]:
    """Its name and, unless that is a path, a function that writes all that it is given."""
    if is_path(target):
        return os.fsencode(target), None
    write = _method_of(target, "write", "sendall")

    def write_all(block: bytes) -> None:
        while block:
            count = write(block)
            if count is None and isinstance(target, io.RawIOBase):
                raise _would_block()
            # Only a raw file may take less. Others count as they like, such as after compressing.
            block = block[count:] if isinstance(target, io.RawIOBase) else b""

    return _name_of(target), write_all


# Finding the inputs


def _is_buffer(source: object) -> bool:
    return isinstance(source, bytearray | memoryview)


def input_of(source: Any) -> Input:
    """A path, which is taken as it is, or a file object."""
    if isinstance(getattr(source, "_stream", None), _core.Guarded):
        raise fail("type", "expected a path or a binary file, not records that are open already")
    if not is_path(source):
        is_file = hasattr(source, "read") or hasattr(source, "recv")
        is_opener = hasattr(source, "__enter__") and not is_file and not _is_buffer(source)
        return Input(_name_of(source), (_lazy_reader_of if is_opener else _reader_of)(source))
    path = os.fsencode(source)
    return Input(b"./-" if path == b"-" else path)  # The library would read standard input.


def _is_pattern(path: bytes) -> bool:
    return any(mark in path for mark in b"*?[") and 0 not in path and not os.path.lexists(path)


def _is_list(sources: object) -> bool:
    if isinstance(sources, list | tuple):
        return True
    is_one = is_path(sources) or isinstance(sources, _core.Message) or _is_buffer(sources)
    is_one = is_one or is_generated(sources)
    is_file = any(hasattr(type(sources), each) for each in ("read", "__getattr__", "__enter__"))
    return isinstance(sources, Iterable) and not is_one and not is_file


def is_several(sources: Any) -> bool:
    """Whether it is a list or a pattern, however many files that stands for."""
    return _is_pattern(os.fsencode(sources)) if is_path(sources) else _is_list(sources)


def expand(path: bytes) -> list[bytes]:
    """The files that match a pattern, by name. A path that exists is no pattern."""
    if not _is_pattern(path):
        return [path]
    import glob  # It takes longer to import than this package.

    if matches := sorted(glob.glob(path, recursive=True)):
        return matches
    name = os.fsdecode(path)
    raise make_error("io", f"no file matches {name!r}", file=name, number=errno.ENOENT)


def listed(sources: Any) -> list[Any]:
    """A source or several, as a list."""
    return list(sources) if _is_list(sources) else [sources]


def find_inputs(sources: Any, *, takes_messages: bool = False) -> list[Input]:
    """A source or several, with each pattern replaced by the files that match it."""
    inputs: list[Input] = []
    for source in map(as_message, listed(sources)):
        if isinstance(source, _core.Message):
            if not takes_messages:
                raise fail("type", "expected a path or a binary file, not a message")
            inputs.append(Input(b"", source))
        elif is_path(source):
            inputs += map(input_of, expand(os.fsencode(source)))
        else:
            inputs.append(input_of(source))
    if not inputs:
        raise fail("argument", "no files were given")
    return inputs


# Describing them to the extension


def _number_of(what: str, choice: str | None) -> int:
    names = _core.names[what][1:]
    if choice is not None and choice not in names:
        raise fail("argument", f"{what} must be one of {', '.join(names)}, not {choice!r}")
    return 0 if choice is None else names.index(choice) + 1


def layout_of(
    format: str | None, framing: str | None, compression: str | None, envelope: str | int | None
) -> tuple[int, int, int, str | None]:
    return (
        _number_of("format", format),
        _number_of("framing", framing),
        _number_of("compression", compression),
        None if envelope is None else str(envelope),
    )


def checked_count(name: str, value: int, least: int = 0) -> int:
    if not least <= operator.index(value) < 1 << 64:
        raise fail("argument", f"{name} must be from {least} to 2**64 - 1, not {value}")
    return operator.index(value)


def _subset_of(options: OpenOptions) -> tuple[bool, int, int, int, int, float]:
    byte_range, sample = options.get("byte_range"), options.get("sample")
    if sample is not None and not 0 < sample <= 1:
        raise fail("argument", f"sample must be above 0 and at most 1, not {sample}")
    start, end = (0, 0) if byte_range is None else byte_range
    return (
        byte_range is not None,
        checked_count("byte_range", start),
        checked_count("byte_range", end),
        checked_count("skip", options.get("skip", 0)),
        checked_count("seed", options.get("seed", 0)),
        sample or 0.0,
    )


class Description(NamedTuple):
    """What core_inputs_init reads. It serves any number of calls, unless it has a file object."""

    names: tuple[bytes, ...]
    contents: tuple[object, ...]
    reading: tuple[object, ...]
    limits: Limits | None
    hints: tuple[bytes, ...]
    include: tuple[bytes, ...]
    jobs: int


def describe(inputs: Sequence[Input], options: OpenOptions, jobs: int = 1) -> Description:
    if unexpected := options.keys() - OpenOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
    if operator.index(jobs) < 1:
        raise fail("argument", f"jobs must be at least 1, not {jobs}")
    layout = layout_of(
        options.get("format"),
        options.get("framing"),
        options.get("compression"),
        options.get("envelope"),
    )
    type = as_type(options.get("type"))
    schema = options.get("schema")
    hints = encode_paths(options.get("hints"))
    include = encode_paths(options.get("include"))
    is_lenient = options.get("allow_missing_imports", False)
    if schema is not None and not isinstance(schema, Schema):
        needed = type if isinstance(type, str) else ()
        schema = Schema.load(
            schema, include, hints=hints, needed=needed, allow_missing_imports=is_lenient
        )
        include = ()
        hints = hints if isinstance(type, MessageType) else ()
    reading = (
        type._handle if isinstance(type, MessageType) else None,
        None if isinstance(type, MessageType) else type,
        schema._handle if schema else None,
        layout,
        (
            options.get("skip_corrupt", False),
            options.get("ignore_unknown", False),
            not options.get("mmap", True),
            options.get("no_checksums", False),
            options.get("no_schema", False),
            is_lenient and not schema,
        ),
        _subset_of(options),
        None if (root := options.get("data_root")) is None else os.fsencode(root),
    )
    names = tuple(each.name for each in inputs)
    contents = tuple(each.content for each in inputs)
    return Description(
        names, contents, reading, options.get("limits"), hints, include, min(jobs, 1 << 16)
    )
