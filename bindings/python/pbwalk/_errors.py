"""The engine's failures, as exceptions."""

import errno
import os
import warnings
from typing import Any


class Error(Exception):
    """Any failure of the engine. A part of the position that does not apply is None."""

    status: str = "argument"
    """The kind of failure: the name of a pbw_status, such as "syntax" or "limit"."""
    message: str = ""
    """One line, without the position."""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None
    path: str | None = None
    record: int | None = None

    def __str__(self) -> str:
        # KeyError would put the text in quotes.
        return str(self.args[0]) if self.args else ""


class NotFoundError(Error, AttributeError, KeyError):
    """There is no type, field, enum value or key of that name."""


class WrongTypeError(Error, TypeError):
    """A value or an operation does not suit the field."""


class RangeError(Error, ValueError, IndexError):
    """A number or an index is out of range."""


class DataError(Error, ValueError):
    """Input is cut, corrupt, incomplete, or against its grammar."""


class FileError(Error, OSError):
    """A file cannot be read or written."""

    def __reduce__(self) -> tuple[Any, ...]:
        own = {name: getattr(self, name) for name in ("errno", "strerror", "filename")}
        return type(self), self.args, vars(self) | own


class MissingFileError(FileError, FileNotFoundError):
    pass


class ForbiddenFileError(FileError, PermissionError):
    pass


_FILE_CLASSES: dict[int, type[Error]] = {
    errno.ENOENT: MissingFileError,
    errno.EACCES: ForbiddenFileError,
    errno.EPERM: ForbiddenFileError,
}

_CLASSES: dict[str, type[Error]] = {
    "io": FileError,
    "syntax": DataError,
    "data": DataError,
    "incomplete": DataError,
    "not_found": NotFoundError,
    "type": WrongTypeError,
    "range": RangeError,
}


def fail(status: str, text: str, number: int = 0) -> Error:
    """`number` is an errno value."""
    error = _FILE_CLASSES.get(number, _CLASSES.get(status, Error))(text)
    if number and isinstance(error, OSError):
        error.errno, error.strerror = number, os.strerror(number)
    error.status = status
    error.message = text
    return error


def make_error(
    status: str,
    text: str,
    message: str = "",
    file: str = "",
    line: int = 0,
    column: int = 0,
    offset: int = -1,
    path: str = "",
    record: int = 0,
    number: int = 0,
) -> Error:
    error = fail(status, text, number)
    if file and isinstance(error, OSError):
        error.filename = file
    error.message = message or text
    error.file = file or None
    error.line = line or None
    error.column = column or None
    error.offset = offset if offset >= 0 else None
    error.path = path or None
    error.record = record or None
    return error


def warn(text: str) -> None:
    warnings.warn(text, stacklevel=3)
