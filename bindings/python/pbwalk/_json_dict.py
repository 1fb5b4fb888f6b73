"""ProtoJSON as the objects that the module `json` makes of it."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import Error, NotFoundError, fail
from ._schema import Field, MessageType, Schema
from ._well_known import Kind

if TYPE_CHECKING:
    from ._message import Message


def _parse_int(text: str) -> int | float:
    return -0.0 if text == "-0" else int(text)


def _as_real(value: Any, field: Field) -> Any:
    """As `MessageToDict` gives it: a float with the fewest digits, from six, that read back."""
    if field.type not in ("float", "double") or isinstance(value, str):
        return value
    # In this range, the JSON has those digits already.
    if field.type == "double" or not value or 1e-37 < abs(value) < 1e6:
        return float(value)
    bits = struct.pack("f", value)
    (exact,) = struct.unpack("f", bits)
    roundings = (float(f"{exact:.{digits}g}") for digits in range(6, 10))
    return next(each for each in roundings if struct.pack("f", each) == bits)


def from_json(text: str, type: MessageType) -> Any:
    """JSON writes 2.0 as 2, so the type is needed to tell which numbers are floats."""
    whole = [json.loads(text, parse_int=_parse_int if "-0" in text else None)]
    # Python's stack is too short for the deepest messages.
    unvisited: list[tuple[Any, Any, MessageType | Field]] = [(whole, 0, type)]
    while unvisited:
        holder, key, inner = unvisited.pop()
        value = holder[key]
        if isinstance(inner, Field):
            holder[key] = _as_real(value, inner)
        elif inner._well_known == Kind.WRAPPER:
            holder[key] = _as_real(value, inner.field(1))
        elif inner._well_known in (Kind.STRUCT, Kind.VALUE, Kind.LIST_VALUE):
            if isinstance(value, dict | list):
                keys = value if isinstance(value, dict) else range(len(value))
                unvisited += [(value, each, inner) for each in keys]
            elif value.__class__ is int:
                holder[key] = float(value)
        elif inner._well_known == Kind.ANY and value:
            packed = _packed_type(inner.schema, value["@type"])
            unvisited.append(
                (value, "value", packed) if packed._well_known else (holder, key, packed)
            )
        elif not inner._well_known:
            for name, (field, element_type) in _fields_with_floats(inner).items():
                if (content := value.get(name)) is None:
                    continue
                if field.is_map or field.is_list:
                    keys = content if field.is_map else range(len(content))
                    unvisited += [(content, each, element_type) for each in keys]
                else:
                    unvisited.append((value, name, element_type))
    return whole[0]


def _packed_type(schema: Schema, url: str) -> MessageType:
    name = url.rpartition("/")[2]
    try:
        if (found := schema.message(name)).full_name == name:
            return found
    except NotFoundError:
        pass
    return Schema.builtin().message(name)


@lru_cache(maxsize=512)
def _fields_with_floats(type: MessageType) -> dict[str, tuple[Field, MessageType | Field]]:
    """Those of floats or messages, with what describes an element, by each key they may have."""
    found = {}
    for field in type.fields + type.extensions:
        element = (
            field.message_type.field("value") if field.is_map and field.message_type else field
        )
        if element.message_type or element.type in ("float", "double"):
            for key in field.name, field.json_name:
                if type.field(key).number == field.number:
                    found[key] = field, element.message_type or element
    return found


def _simplify(part: Any) -> Any:
    if isinstance(part, bytes | bytearray | memoryview):
        raise fail("type", "ProtoJSON has no bytes; give their base64 as a str")
    if isinstance(part, Mapping | Sequence):
        return dict(part) if isinstance(part, Mapping) else list(part)
    if hasattr(type(part), "tolist"):  # NumPy's.
        return part.tolist()
    raise fail("type", f"ProtoJSON has no {type(part).__name__}")


def to_message(type: MessageType, content: Any, ignore_unknown: bool) -> Message:
    text = json.dumps(content, default=_simplify)
    try:
        return _core.parse_text(type._handle, text, "json", ignore_unknown, True, None)
    except Error as error:
        # The user never saw the text.
        error.args = (re.sub(rf"^\D*{error.line}:{error.column}: ", "", str(error)),)
        error.line = error.column = error.offset = None
        raise
