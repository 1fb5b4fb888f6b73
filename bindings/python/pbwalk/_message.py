"""Messages of any type."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import _core, _well_known
from ._bridge import Generated
from ._containers import Map, Repeated, align, field_of
from ._errors import Error, fail
from ._files import save
from ._query import Query
from ._schema import Data, EnumValue, MessageType, Path, as_bytes, as_message, as_type, type_of
from ._sources import Compression, Format, Target

if TYPE_CHECKING:
    import numpy.typing

_REPR_DEPTH = 3
_REPR_ELEMENTS = 6
_REPR_CHARACTERS = 80


class Message(_core.Message):
    """A message, whose fields are its attributes and its items.

    A method hides the field of the same name, but `message["name"]` always means the field.
    A submessage is a live part of its parent. Any thread may use a message; they take turns.
    """

    __slots__ = ("__weakref__",)

    # ---- Fields

    def __iter__(self) -> Iterator[str]:
        """The names of the fields that are set, by number."""
        return iter(_core.set_field_names(self))

    def __dir__(self) -> Iterable[str]:
        return {*dir(Message), *(field.name for field in self.descriptor.fields)}

    def _ipython_key_completions_(self) -> list[str]:
        type = self.descriptor
        return [field.name for field in type.fields + type.extensions]

    @property
    def descriptor(self) -> MessageType:
        return type_of(_core.type_of(self))

    def which(self, oneof: str) -> str | None:
        """The name of the oneof's member that is set."""
        return _core.which(self, oneof)

    def view(self, name: str, *, aligned: bool = False) -> memoryview[Any]:
        """A bytes field or a list of numbers, read-only, and without a copy where that can be.

        It may lie at any address. With `aligned`, it is copied if that does not suit its numbers,
        or for bytes, numbers of any size.
        """
        field = field_of(self, name)
        if field.is_list:
            return Repeated(self, name).view(aligned=aligned)
        view = _core.view_bytes(self.with_hints(False), name)
        if view is None:
            raise fail("type", f'field "{field.full_name}" holds {field.type}, not bytes')
        return align(view) if aligned else view

    def with_hints(self, use_hints: bool = True) -> Message:
        """The same message, in which hinted integers read as enums, and bytes as their content."""
        return _core.with_hints(self, use_hints)

    def unwrap(self) -> Any:
        """What a well-known type stands for.

        That is a `datetime` in UTC, a `timedelta`, a wrapper's value, or for a Struct, Value or
        ListValue what `json.loads` would give.
        """
        return _well_known.unwrap(self)

    def unknown_fields(self) -> bytes:
        """The fields that its type lacks, in wire format."""
        return _core.unknown(self)

    def missing_fields(self) -> list[str]:
        """The paths of the required fields that are not set."""
        return _core.missing(self).split("\n")[:-1]

    # ---- Editing

    def clear(self, name: str | None = None) -> None:
        """Clears a field, a oneof, or everything."""
        _core.clear(self, name, name in self.descriptor.oneofs)

    def merge(self, other: Message | Generated | Mapping[str, Any] | Data) -> None:
        """Protobuf's merge, from a message, a dict of fields, or binary bytes."""
        given = as_message(other, self.descriptor)
        if isinstance(given, Mapping):
            given = self.descriptor.from_dict(given)
        if isinstance(given, Message):
            _core.merge(self, given)
        else:
            _core.merge_bytes(self, as_bytes(given))

    def set_unknown_fields(self, data: Data) -> None:
        _core.set_unknown(self, as_bytes(data))

    def discard_unknown_fields(self) -> None:
        """Drops them at every depth."""
        _core.discard_unknown(self)

    def pack(self, content: Message | Generated, url_prefix: str | None = None) -> None:
        """Makes this google.protobuf.Any hold the message."""
        _core.pack(self, as_message(content), url_prefix)

    def unpack(self, type: MessageType | None = None) -> Message:
        """A copy of what this google.protobuf.Any holds."""
        return _core.unpack(self, as_type(type)._handle if type else None)

    # ---- Queries

    def query(self, expression: str | Query, /, **variables: Any) -> Iterator[Any]:
        """What the expression selects. Each keyword is a `$variable`; messages come as copies."""
        return Query._for(expression, self.descriptor, variables).run(self)

    def edited(self, expression: str | Query, /, **variables: Any) -> Message | None:
        """A copy with the assignments and deletions applied; None if the expression drops it."""
        return Query._for(expression, self.descriptor, variables).edit(self)

    # ---- Writing

    def byte_size(self) -> int:
        return _core.size(self)

    def save(
        self,
        path: Target,
        *,
        format: Format | None = None,
        compression: Compression | None = None,
        envelope: str | None = None,
        external_data: Path | None = None,
        inline_data: bool = False,
    ) -> None:
        """Writes a file, whole or not at all. It may be the one that this was loaded from.

        What is left out follows the name; beyond that it is one binary message.
        `external_data` moves tensors of 1 KiB or more to that file, and `inline_data` moves all in.
        """
        save(path, self, format, compression, envelope, external_data, inline_data)

    def to_json(
        self,
        *,
        indent: int | None = None,
        schema_names: bool = False,
        defaults: bool = False,
        enums_as_numbers: bool = False,
    ) -> str:
        """Canonical ProtoJSON. Warns if there are unknown fields, which it cannot carry."""
        return _core.to_json(self, indent or 0, schema_names, defaults, enums_as_numbers)

    def to_yaml(
        self,
        *,
        indent: int = 2,
        schema_names: bool = False,
        defaults: bool = False,
        enums_as_numbers: bool = False,
    ) -> str:
        """The values of `to_json`, as one YAML document."""
        return _core.to_json(self, indent, schema_names, defaults, enums_as_numbers, True)

    def to_text(self, *, omit_unknown: bool = False, readable: bool = False) -> str:
        """As protoc prints it, or if `readable` with UTF-8 as it is and each Any expanded."""
        return _core.to_text(self, omit_unknown, readable)

    def to_dict(
        self,
        *,
        json: bool = False,
        schema_names: bool = False,
        defaults: bool = False,
        enums_as_numbers: bool = False,
    ) -> Any:
        """The set fields as plain values, with enums by name. Warns if there are unknown fields.

        `from_dict` reverses it, except where hints have turned bytes into a message.
        With `json` it is ProtoJSON, as `MessageToDict` gives it, with the options of `to_json`.
        """
        if json:
            from ._json_dict import from_json

            text = _core.to_json(self, 0, schema_names, defaults, enums_as_numbers)
            return from_json(text, type_of(_core.type_of(self)))
        if schema_names or defaults or enums_as_numbers:
            raise fail("argument", "the options of to_json have no effect without json=True")
        whole: dict[str, Any] = {}
        unfilled = [(self, whole)]  # Python's stack is too short for the deepest messages.
        first_loser = None
        while unfilled:
            message, fields = unfilled.pop()
            for name in message:
                fields[name] = _to_plain(message[name], unfilled)
            if not first_loser and message.unknown_fields():
                first_loser = message.descriptor.full_name
        if first_loser:
            warnings.warn(f"the dict loses unknown fields, as of a {first_loser}", stacklevel=2)
        return whole

    def to_numpy(self, *, aligned: bool = False) -> numpy.typing.NDArray[Any]:
        """The elements of a tensor, however it stores them; without a copy where that can be.

        Types that NumPy lacks, such as bfloat16 and int4, are widened. The elements may lie at any
        address, which slows arithmetic; with `aligned`, such an array is copied.
        """
        import numpy

        declared, given, shape, elements = _core.tensor(self)
        if given == "string":
            return numpy.array(elements, dtype=object).reshape(shape)
        array = numpy.frombuffer(elements, dtype=given).reshape(shape)
        if aligned and not array.flags.aligned:
            array = array.copy()
        return array.astype(declared, copy=False) if declared == "float16" else array

    @property
    def __array__(self) -> Callable[..., numpy.typing.NDArray[Any]]:
        """Only a tensor has it, so that NumPy takes any other message for one object."""
        if not _core.is_tensor(_core.type_of(self)):
            raise AttributeError("__array__")
        return self.__as_array

    def __as_array(self, dtype: Any = None, copy: bool | None = None) -> numpy.typing.NDArray[Any]:
        array = self.to_numpy()
        # Only a view of the message is read-only.
        is_copy = array.flags.writeable or (dtype is not None and array.dtype != dtype)
        if copy is False and is_copy:
            raise ValueError("the tensor's elements cannot be had without a copy")
        return array.astype(
            array.dtype if dtype is None else dtype, copy=bool(copy) and not is_copy
        )

    # ---- As a Python object

    def __eq__(self, other: object) -> bool:
        return _core.equals(self, other) if isinstance(other, Message) else NotImplemented

    def content_hash(self) -> int:
        """The same for equal messages, in every process. Being mutable, a message has no hash()."""
        return _core.hash(self)

    def copy(self) -> Message:
        """An independent message. Bytes that were never edited are shared."""
        return _core.clone(self)

    def __copy__(self) -> Message:
        return _core.clone(self)

    def __deepcopy__(self, memo: object) -> Message:
        return _core.clone(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.descriptor, self.serialize(partial=True))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        try:
            return _abridge(self, _REPR_DEPTH)
        except Error as error:
            return f"<{self.descriptor.full_name} that cannot be read: {error.message}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _unpickle(type: MessageType, data: bytes) -> Message:
    return type.parse(data, lazy=True)


def _to_plain(value: Any, unfilled: list[tuple[Message, dict[str, Any]]]) -> Any:
    """A message becomes an empty dict, which is noted in `unfilled`."""
    if isinstance(value, Message):
        unfilled.append((value, {}))
        return unfilled[-1][1]
    if isinstance(value, EnumValue):
        return value.name or value.number
    if type(value) is Repeated:
        return [_to_plain(element, unfilled) for element in value]
    if type(value) is Map:
        return {key: _to_plain(item, unfilled) for key, item in value.items()}
    return value


def _abridge(value: Any, depth: int) -> str:
    """A repr that stays short however large the message is."""
    if isinstance(value, Message):
        fields = (f"{name}={_abridge(value[name], depth - 1)}" for name in value)
        return f"{value.descriptor.full_name}({', '.join(fields) if depth else '...'})"
    if isinstance(value, Repeated):
        return f"[{_join_first(_abridge(element, depth) for element in value)}]"
    if isinstance(value, Map):
        entries = (f"{_abridge(key, 0)}: {_abridge(item, depth)}" for key, item in value.items())
        return f"{{{_join_first(entries)}}}"
    if isinstance(value, str | bytes) and len(value) > _REPR_CHARACTERS:
        return f"{value[:_REPR_CHARACTERS]!r}..."
    return repr(_to_plain(value, []))


def _join_first(parts: Iterator[str]) -> str:
    shown = list(islice(parts, _REPR_ELEMENTS + 1))
    if len(shown) > _REPR_ELEMENTS:
        shown[-1] = "..."
    return ", ".join(shown)
