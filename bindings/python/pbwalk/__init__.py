"""Read, query, convert and edit any protobuf message by field name."""

from . import _containers, _core, _errors, _foreign, _hidden, _schema
from ._containers import Map, Repeated
from ._errors import DataError, Error, FileError, NotFoundError, RangeError, WrongTypeError
from ._files import Records, infer, load, loads, records, write_records
from ._limits import Limits
from ._message import Message
from ._query import Query
from ._reports import Verdict, check, compat, describe, diff, size, summary
from ._schema import Enum, EnumValue, Field, MessageType, Schema, from_generated
from ._table import Table, table

__all__ = [
    "DataError",
    "Enum",
    "EnumValue",
    "Error",
    "Field",
    "FileError",
    "Limits",
    "Map",
    "Message",
    "MessageType",
    "NotFoundError",
    "Query",
    "RangeError",
    "Records",
    "Repeated",
    "Schema",
    "Table",
    "Verdict",
    "WrongTypeError",
    "check",
    "compat",
    "describe",
    "diff",
    "from_generated",
    "infer",
    "load",
    "loads",
    "records",
    "size",
    "summary",
    "table",
    "write_records",
]
__version__: str = _core.version

# Tracebacks then name each error as users do.
for _class in DataError, Error, FileError, NotFoundError, RangeError, WrongTypeError:
    _class.__module__ = __name__

_core.register(
    Message,
    _hidden.HIDING_NAMES | {name for name in dir(Message) if name.startswith("__")},
    Repeated,
    Map,
    EnumValue,
    _schema.enum_value_of,
    _errors.make_error,
    _errors.warn,
    _containers.assign,
    _schema.as_bytes,
    _hidden.mark_hidden,
    _foreign.refuse_foreign_name,
)
