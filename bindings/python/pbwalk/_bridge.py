"""Recognises the objects of google.protobuf, which it never imports."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Protocol, TypeAlias


class Generated(Protocol):
    """A message of google.protobuf."""

    def SerializePartialToString(self) -> bytes: ...


# A generated module, class or message, or the descriptor of a file or of anything in one.
Described: TypeAlias = Any

_OPTIONS_FILE = "google/protobuf/descriptor.proto"


def is_generated(value: object) -> bool:
    module = sys.modules.get("google.protobuf.message")
    return module is not None and isinstance(value, module.Message)


def file_of(source: object) -> Any:
    """The FileDescriptor of what is `Described`; otherwise None."""
    if "google.protobuf.descriptor" not in sys.modules or isinstance(source, str | bytes):
        return None
    descriptor = getattr(source, "DESCRIPTOR", source)
    file = getattr(descriptor, "file", descriptor)
    return file if hasattr(file, "pool") and hasattr(file, "dependencies") else None


def _add_with_imports(files: dict[str, Any], file: Any) -> None:
    unvisited = [(file, iter(file.dependencies))]
    while unvisited:
        imported = next(unvisited[-1][1], None)
        if imported is None:
            done = unvisited.pop()[0]
            files.setdefault(done.name, done)
        elif imported.name not in files:
            unvisited.append((imported, iter(imported.dependencies)))


@lru_cache(maxsize=256)
def _extendable_types(file: Any) -> tuple[Any, ...]:
    types = list(file.message_types_by_name.values())
    for each in types:
        types += each.nested_types
    return tuple(each for each in types if each.extension_ranges)


def needed_files(roots: Iterable[Any]) -> tuple[Any, ...]:
    """Those files, their imports, and what extends their types in their pool. Imports come first.

    Options are left unextended, or every module that has declared one would come along.
    """
    files: dict[str, Any] = {}
    unvisited = list(roots)
    options = None if any(file.name == _OPTIONS_FILE for file in unvisited) else _OPTIONS_FILE
    while unvisited:
        known = len(files)
        _add_with_imports(files, unvisited.pop(0))
        for file in list(files.values())[known:]:
            for type in _extendable_types(file) if file.name != options else ():
                unvisited += [each.file for each in file.pool.FindAllExtensions(type)]
    return tuple(files.values())


@lru_cache(maxsize=16)
def descriptor_set(files: tuple[Any, ...]) -> bytes:
    """The files as a serialized FileDescriptorSet."""
    parts = bytearray()
    for file in files:
        size = len(file.serialized_pb)
        parts.append(1 << 3 | 2)
        while size >= 0x80:
            parts.append(size & 0x7F | 0x80)
            size >>= 7
        parts.append(size)
        parts += file.serialized_pb
    return bytes(parts)
