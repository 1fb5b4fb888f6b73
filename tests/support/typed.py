"""What a query must give for a message, worked out with Python's protobuf."""

import base64
import math
import struct

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor


class Single(float):
    """Equal to any spelling that rounds to the same 32-bit float."""

    def __eq__(self, other):
        return struct.pack("f", self) == struct.pack("f", other) or (not self and not other)

    __hash__ = float.__hash__


def typed_value(field, value):
    if field.message_type:
        return typed(value)
    if field.enum_type:
        declared = [each.name for each in field.enum_type.values if each.number == value]
        return declared[0] if declared else value
    if field.type == FieldDescriptor.TYPE_BYTES:
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return Single(value) if field.type == FieldDescriptor.TYPE_FLOAT else value


def unpacked(message):
    pool = message.DESCRIPTOR.file.pool
    try:
        descriptor = pool.FindMessageTypeByName(message.TypeName())
    except KeyError:
        return None
    return message_factory.GetMessageClass(descriptor).FromString(message.value)


def typed(message):
    """The message as `pbwalk query --no-hints .` prints it, parsed."""
    if message.DESCRIPTOR.full_name == "google.protobuf.Any":
        content = unpacked(message)
        if content is not None:
            return {"@type": message.type_url, **typed(content)}
    result = {}
    for field, value in message.ListFields():
        name = f"[{field.full_name}]" if field.is_extension else field.name
        if field.message_type and field.message_type.GetOptions().map_entry:
            of_value = field.message_type.fields_by_name["value"]
            result[name] = {
                key if isinstance(key, str) else str(key).lower(): typed_value(of_value, value[key])
                for key in value
            }
        elif field.is_repeated:
            result[name] = [typed_value(field, each) for each in value]
        else:
            result[name] = typed_value(field, value)
    return result
