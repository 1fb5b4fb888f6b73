"""The types of google.protobuf that stand for values of Python's own."""

from __future__ import annotations

import enum
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from . import _core
from ._bridge import is_generated
from ._errors import Error, fail

if TYPE_CHECKING:
    from datetime import datetime, timedelta

    from ._message import Message
    from ._schema import Field, MessageType


class Kind(enum.IntEnum):
    """As pbw_well_known."""

    NONE = 0
    ANY = 1
    FIELD_MASK = 2
    DURATION = 3
    TIMESTAMP = 4
    WRAPPER = 5
    VALUE = 6
    LIST_VALUE = 7
    STRUCT = 8


_BILLION = 10**9
_TIMESTAMP_SECONDS = range(-62_135_596_800, 253_402_300_800)  # The years 1 to 9999.
_DURATION_SECONDS = range(-315_576_000_000, 315_576_000_001)

# Times. The module `datetime` is imported late, since most programs never come here.


def _epoch() -> datetime:
    from datetime import UTC, datetime

    return datetime(1970, 1, 1, tzinfo=UTC)


def _nanoseconds(span: timedelta) -> int:
    micros = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    return micros * 1000 + int(getattr(span, "nanoseconds", 0))  # Those of pandas have them.


def _from_time(type: MessageType, value: Any) -> Any:
    from datetime import UTC, datetime, timedelta

    if value != value:  # pandas' NaT passes for a datetime.
        return value
    if type._well_known == Kind.TIMESTAMP and isinstance(value, datetime):
        aware = value.replace(tzinfo=UTC) if value.utcoffset() is None else value
        seconds, nanos = divmod(_nanoseconds(aware - _epoch()), _BILLION)
        is_in_range = seconds in _TIMESTAMP_SECONDS
    elif type._well_known == Kind.DURATION and isinstance(value, timedelta):
        total = _nanoseconds(value)
        seconds, nanos = (part * (-1 if total < 0 else 1) for part in divmod(abs(total), _BILLION))
        is_in_range = seconds in _DURATION_SECONDS
    else:
        return value
    if not is_in_range:
        raise fail("range", f"{value} is out of range for a {type.full_name}")
    return type.new(seconds=seconds or None, nanos=nanos or None)


def _to_time(message: Message) -> datetime | timedelta:
    from datetime import timedelta

    seconds, nanos, type = message.seconds, message.nanos, message.descriptor
    is_timestamp = type._well_known == Kind.TIMESTAMP
    if is_timestamp:
        is_valid = seconds in _TIMESTAMP_SECONDS and 0 <= nanos < _BILLION
    else:
        is_valid = seconds in _DURATION_SECONDS and abs(nanos) < _BILLION and seconds * nanos >= 0
    if not is_valid:
        raise fail("data", f"seconds={seconds}, nanos={nanos} is not a valid {type.full_name}")
    if nanos % 1000:
        text = f"Python's times have no nanoseconds, so this {type.name} loses some of its .nanos"
        warnings.warn(text, stacklevel=4)
    span = timedelta(seconds=seconds, microseconds=int(nanos / 1000))
    return _epoch() + span if is_timestamp else span


# Struct, Value and ListValue


def _name_of(value: object) -> str | None:
    """Of a message's type, whichever library's it is."""
    if isinstance(value, _core.Message):
        return _core.full_name(_core.type_of(cast("Message", value)))
    return cast(Any, value).DESCRIPTOR.full_name if is_generated(value) else None


def _is_list(value: object) -> bool:
    is_text = isinstance(value, str | bytes | bytearray | memoryview)
    return (isinstance(value, Sequence) and not is_text) or getattr(value, "ndim", 0) > 0


def _is_explicit(type: MessageType, field: Field, value: Any) -> bool:
    """Whether the field takes the value without the help of this module."""
    if value is None:
        return True
    if not field.message_type:
        type.new(**{field.name: value})
        return True
    items: Iterable[Any]
    if field.is_map:
        if not isinstance(value, Mapping) or not all(isinstance(key, str | bytes) for key in value):
            return False
        field, items = field.message_type.field("value"), value.values()
    elif field.is_list:
        if not _is_list(value):
            return False
        items = value
    else:
        items = [value]
    inner = field.message_type
    assert inner
    return all(_name_of(item) == inner.full_name or names_fields(inner, item) for item in items)


def names_fields(type: MessageType, content: object) -> bool:
    """Whether it is a dict of the fields of a Struct or Value, at every depth, and so not JSON."""
    if not isinstance(content, Mapping) or not all(isinstance(key, str) for key in content):
        return False
    try:
        return all(_is_explicit(type, type.field(name), item) for name, item in content.items())
    except (Error, ValueError, OverflowError):
        return False


def _member_for(item: object) -> str | None:
    """The field of a Value that takes it, unless the Value takes it as it is."""
    if name := _name_of(item):
        members = {"Struct": "struct_value", "ListValue": "list_value"}
        return members.get(name.removeprefix("google.protobuf."))
    return "struct_value" if isinstance(item, Mapping) else "list_value" if _is_list(item) else None


def _fill_value(value: Message, member: str, item: Any) -> None:
    value[member] = item if _name_of(item) else {}
    if not _name_of(item):
        (_fill_struct if member == "struct_value" else _fill_list)(value[member], item)


def _fill_struct(struct: Message, content: Mapping[str, Any]) -> None:
    entries = struct.fields
    for key, item in content.items():
        if member := _member_for(item):
            _fill_value(entries.setdefault(key), member, item)
        else:
            entries[key] = item


def _fill_list(list_value: Message, items: Iterable[Any]) -> None:
    values = list_value.values
    for item in items:
        if member := _member_for(item):
            _fill_value(values.add(), member, item)
        else:
            values.append(item)


def from_json_value(type: MessageType, content: Any) -> Any:
    """A Struct, Value or ListValue with that content; or the content, if it is no container."""
    member = _member_for(content)
    made = type.new()
    if member and type._well_known == Kind.VALUE:
        _fill_value(made, member, content)
    elif member == "struct_value" and type._well_known == Kind.STRUCT:
        _fill_struct(made, content)
    elif member == "list_value" and type._well_known == Kind.LIST_VALUE:
        _fill_list(made, content)
    else:
        return content
    return made


def _to_json_value(value: Message) -> Any:
    member = value.which("kind")
    if member is None or member == "null_value":
        return None
    content = value[member]
    if member == "number_value":
        is_whole = content.is_integer() and abs(content) <= 2**53 and str(content) != "-0.0"
        return int(content) if is_whole else content
    return unwrap(content) if isinstance(content, _core.Message) else content


# Both ways


def wrap(type: MessageType, value: Any) -> Any:
    """A message of a well-known type for a value that is no dict; or the value, if none suits."""
    if type._well_known in (Kind.TIMESTAMP, Kind.DURATION):
        return value if hasattr(value, "ndim") else _from_time(type, value)
    return from_json_value(type, value)


def unwrap(message: Any) -> Any:
    type = message.descriptor
    match type._well_known:
        case Kind.TIMESTAMP | Kind.DURATION:
            return _to_time(message)
        case Kind.WRAPPER:
            return message.value
        case Kind.VALUE:
            return _to_json_value(message)
        case Kind.LIST_VALUE:
            return list(map(_to_json_value, message.values))
        case Kind.STRUCT:
            return {key: _to_json_value(value) for key, value in message.fields.items()}
    advice = "unpack() gives its message" if type._well_known == Kind.ANY else "try to_dict()"
    raise fail("type", f'"{type.full_name}" wraps no value; {advice}')
