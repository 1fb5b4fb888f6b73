"""The names of google.protobuf's classes, which fail with their equivalents here."""

from typing import NoReturn

from ._errors import fail

# By the class that would have had the name. The manual has the same table.
EQUIVALENTS = {
    "Message": {
        "ByteSize": "message.byte_size()",
        "Clear": "message.clear()",
        "ClearExtension": 'del message["[full.name]"]',
        "ClearField": "message.clear(name)",
        "CopyFrom": "parent.field = other",
        "DESCRIPTOR": "message.descriptor",
        "DiscardUnknownFields": "message.discard_unknown_fields()",
        "Extensions": 'message["[full.name]"]',
        "FindInitializationErrors": "message.missing_fields()",
        "FromDatetime": "parent.field = value",
        "FromJsonString": "Type.from_dict(text, json=True)",
        "FromString": "Type.parse(data)",
        "FromTimedelta": "parent.field = value",
        "GetCurrentTime": "parent.field = datetime.now(UTC)",
        "HasExtension": '"[full.name]" in message',
        "HasField": "name in message",
        "Is": 'message.type_url.endswith("/" + Type.full_name)',
        "IsInitialized": "not message.missing_fields()",
        "ListFields": "[(name, message[name]) for name in message]",
        "MergeFrom": "message.merge(other)",
        "MergeFromString": "message.merge(data)",
        "Pack": "message.pack(other)",
        "ParseFromString": "Type.parse(data)",
        "SerializePartialToString": "message.serialize(partial=True)",
        "SerializeToString": "message.serialize()",
        "SetInParent": "message.merge({})",
        "ToDatetime": "message.unwrap()",
        "ToJsonString": "message.to_dict(json=True)",
        "ToTimedelta": "message.unwrap()",
        "TypeName": 'message.type_url.rpartition("/")[2]',
        "UnknownFields": "message.unknown_fields()",
        "Unpack": "message.unpack()",
        "WhichOneof": "message.which(oneof)",
    },
    "MessageType": {
        "DESCRIPTOR": "Type",
        "FromString": "Type.parse(data)",
        "fields_by_name": "Type.field(name)",
        "fields_by_number": "Type.field(number)",
        "oneofs_by_name": "Type.oneofs",
    },
    "Enum": {
        "DESCRIPTOR": "Enum",
        "Name": "Enum.from_value(number).name",
        "Value": "Enum[name]",
        "items": "[(value.name, value) for value in Enum]",
        "keys": "[value.name for value in Enum]",
    },
    "Repeated": {"MergeFrom": "elements.extend(other)"},
    "Map": {"MergeFrom": "entries.update(other)", "get_or_create": "entries.setdefault(key)"},
}


def refuse_foreign_name(owner: str, name: str) -> None:
    if equivalent := EQUIVALENTS[owner].get(name):
        raise fail("not_found", f"{name} is google.protobuf's name; here, write {equivalent}")


class ForeignName:
    """The same as an attribute, for a class whose methods a `__getattr__` would slow."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._place = owner.__name__, name

    def __get__(self, instance: object, owner: type | None = None) -> NoReturn:
        refuse_foreign_name(*self._place)
        raise AssertionError(self._place)
