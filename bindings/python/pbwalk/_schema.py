"""Schemas, and the message types, fields and enums in them. All are immutable."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import _bridge, _core, _well_known
from ._bridge import Described, Generated
from ._cache import cached_property
from ._errors import fail, make_error
from ._foreign import refuse_foreign_name
from ._limits import Limits

if TYPE_CHECKING:
    import numpy.typing

    from ._message import Message

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Data: TypeAlias = bytes | bytearray | memoryview
Hints: TypeAlias = tuple[tuple[bytes, bytes], ...]  # The name and text of each file.


def encode_paths(paths: Path | Iterable[Path] | None) -> tuple[bytes, ...]:
    if paths is None:
        return ()
    if isinstance(paths, str | bytes | os.PathLike):
        return (os.fsencode(paths),)
    return tuple(map(os.fsencode, paths))


def read_hints(paths: Path | Iterable[Path] | None) -> Hints:
    return tuple((path, _read_file(os.fsdecode(path))) for path in encode_paths(paths))


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        text = f"cannot read {path}: {error.strerror}"
        raise make_error("io", text, file=path, number=error.errno or 0) from None


class _Part:
    """Equal to another object for the same part of the same loaded schema."""

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Part) and self._handle == other._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def __deepcopy__(self, memo: object) -> _Part:
        return self


class Schema(_Part):
    """Message types and enums that were loaded together."""

    @staticmethod
    def load(
        paths: Path | Iterable[Path] | Described,
        include: Path | Iterable[Path] = (),
        *,
        hints: Path | Iterable[Path] | None = None,
        limits: Limits | None = None,
        needed: str | Iterable[str] = (),
        allow_missing_imports: bool = False,
    ) -> Schema:
        """Loads .proto files, descriptor sets, folders and programs.

        `include` lists the roots of their imports. With `needed`, a folder gives only the files
        that those types need, and its other types are compiled when they are asked for.

        Instead of paths, it takes generated modules, classes or descriptors of google.protobuf.
        """
        is_one = isinstance(paths, str | bytes) or _bridge.file_of(paths)
        sources: list[Any] = list(paths) if isinstance(paths, Iterable) and not is_one else [paths]
        if any(files := list(map(_bridge.file_of, sources))):
            if not all(files):
                raise fail("type", "give paths or generated code, not both")
            if encode_paths(include) or allow_missing_imports:
                raise fail("argument", "generated code has all its imports, so none is looked for")
            return _schema_from_set(_set_of(sources, files), read_hints(hints), limits)
        return _load(
            _core.load_schema,
            () if paths is None else encode_paths(sources),
            read_hints(hints),
            include,
            limits=limits,
            needed=needed,
            allow_missing_imports=allow_missing_imports,
        )

    @staticmethod
    def from_source(
        sources: Mapping[str, str | bytes],
        include: Path | Iterable[Path] = (),
        *,
        hints: Path | Iterable[Path] | None = None,
        limits: Limits | None = None,
        allow_missing_imports: bool = False,
    ) -> Schema:
        """Compiles .proto texts, each under the name that imports use for it."""
        names = encode_paths(sources)
        files = tuple(zip(names, sources.values(), strict=True))
        texts = read_hints(hints)
        return _load(
            _core.load_schema, names, texts, include, files, limits, (), allow_missing_imports
        )

    @staticmethod
    def from_descriptor_set(data: Data, *, hints: Path | Iterable[Path] | None = None) -> Schema:
        """Loads a serialized FileDescriptorSet."""
        return _schema_from_set(as_bytes(data), read_hints(hints))

    @staticmethod
    def builtin(bundle: str | None = None, *, hints: Path | Iterable[Path] | None = None) -> Schema:
        """All the built-in schemas, or one bundle of them."""
        return _builtin_schema(bundle, read_hints(hints))

    def message(self, name: str) -> MessageType:
        """The message type with this full name, or with an ending that only one has."""
        return type_of(_core.find_type(self._handle, name))

    def enum(self, name: str) -> Enum:
        """The enum with this full name, or with an ending that only one has."""
        return enum_of(_core.find_enum(self._handle, name))

    @property
    def messages(self) -> list[MessageType]:
        return list(map(type_of, _core.schema_types(self._handle)))

    @property
    def enums(self) -> list[Enum]:
        return list(map(enum_of, _core.schema_enums(self._handle)))

    @cached_property
    def descriptor_set(self) -> bytes:
        """Its files as a serialized FileDescriptorSet."""
        return _core.descriptor_set(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return _schema_from_set, (self.descriptor_set, _hints_at.get(hash(self._handle), ()))


def _load(
    loader: Callable[..., _core.Handle],
    subject: object,
    hints: Hints,
    include: Path | Iterable[Path] = (),
    sources: tuple[tuple[bytes, str | bytes], ...] = (),
    limits: Limits | None = None,
    needed: str | Iterable[str] = (),
    allow_missing_imports: bool = False,
) -> Schema:
    names = tuple(name for name, _ in hints)
    roots, types = encode_paths(include), encode_paths(needed)
    handle = loader(subject, (roots, sources + hints, names, limits, types, allow_missing_imports))
    remember_hints(handle, hints)
    return _schema_of(handle)


def _set_of(sources: list[Any], files: list[Any]) -> bytes:
    """A message that is a set of descriptors stands for those, and not for descriptor.proto."""
    given = sources[0] if len(sources) == 1 and _bridge.is_generated(sources[0]) else None
    if given is not None and given.DESCRIPTOR.full_name == "google.protobuf.FileDescriptorSet":
        return bytes(given.SerializeToString())
    return _bridge.descriptor_set(_bridge.needed_files(files))


def as_type(given: Any) -> Any:
    """The MessageType for a generated class or its descriptor. Leaves anything else alone."""
    if given is None or isinstance(given, MessageType | str) or not _bridge.file_of(given):
        return given
    descriptor = getattr(given, "DESCRIPTOR", given)
    if not hasattr(descriptor, "fields"):
        raise fail("type", f"expected a message's class or descriptor, not {given!r}")
    files = _bridge.needed_files([descriptor.file])
    return _schema_from_set(_bridge.descriptor_set(files), (), None).message(descriptor.full_name)


def from_generated(message: Generated, type: MessageType | None = None) -> Message:
    """A copy of a message of google.protobuf. Its type is made from the class, unless given."""
    if not _bridge.is_generated(message):
        raise fail("type", f"expected a message of google.protobuf, not {message.__class__!r}")
    name = message.DESCRIPTOR.full_name  # type: ignore[attr-defined]
    if type is not None and type.full_name != name:
        raise fail("type", f'the message is a "{name}", not a "{type.full_name}"')
    own: MessageType = type or as_type(message)
    return own.parse(message.SerializePartialToString(), partial=True)


def as_message(given: Any, wanted: MessageType | None = None) -> Any:
    """Converts a generated message, to `wanted` if that is its type. Leaves anything else alone."""
    if not _bridge.is_generated(given):
        return given
    suits = wanted is not None and wanted.full_name == given.DESCRIPTOR.full_name
    return from_generated(given, wanted if suits else None)


# For pickling. A message keeps its schema alive when no Schema object is left, so the key is the
# address. That may be used again, so whatever loads a schema must call remember_hints.
_hints_at: dict[int, Hints] = {}


def remember_hints(part: _core.Handle, hints: Hints) -> None:
    address = hash(_core.schema_of(part))
    if hints:
        _hints_at[address] = hints
    else:
        _hints_at.pop(address, None)


class _Named(_Part):
    @cached_property
    def full_name(self) -> str:
        return _core.full_name(self._handle)

    @property
    def name(self) -> str:
        return self.full_name.rpartition(".")[2]

    @cached_property
    def schema(self) -> Schema:
        return _schema_of(_core.schema_of(self._handle))

    def __repr__(self) -> str:
        return f"<pbwalk.{type(self).__name__} {self.full_name}>"


class Field(NamedTuple):
    name: str
    """The schema's spelling, or "[full.name]" for an extension."""
    full_name: str
    json_name: str
    number: int
    type: str
    """As declared: "int32", "string", "enum", "message" and so on."""
    is_list: bool
    is_map: bool
    has_presence: bool
    is_required: bool
    is_extension: bool
    oneof: str | None
    message_type: MessageType | None
    """Of a map, its entry, with the fields "key" and "value"."""
    enum: Enum | None


class _Union(tuple[Any, ...]):
    """What `Order | None` gives. It serves in an annotation and, as a tuple, in `isinstance`."""

    def __or__(self, other: Any) -> _Union:
        return _Union((*self, type(None) if other is None else other))

    __ror__ = __or__


class MessageType(_Named, _core.Type):
    """Makes and parses the messages of one type. It serves as their class, to call or to test for.

    The types and enums that are declared in it, and the values of those, are its attributes.
    """

    def from_numpy(self, array: numpy.typing.ArrayLike, /, **fields: Any) -> Message:
        """A tensor with the array's type, shape and elements, and with these other fields."""
        import numpy

        given = numpy.asarray(array)
        name = "string" if given.dtype.kind in "OSTU" else given.dtype.name
        elements: object
        if name == "string":
            elements = tuple(
                each.encode() if isinstance(each, str) else each for each in given.flat
            )
        else:
            native = given if given.dtype.isnative else given.astype(given.dtype.newbyteorder())
            elements = numpy.ascontiguousarray(native).reshape(-1).view(numpy.uint8)
        shape = numpy.array(given.shape, numpy.uint64).tobytes()
        tensor = _core.new_tensor(self._handle, name, shape, elements)
        if tensor is None:
            raise fail("type", f"no tensor has elements of the type {name}")
        for field, value in fields.items():
            tensor[field] = value
        return tensor

    def from_dict(
        self, fields: Mapping[str, Any] | Any, *, json: bool = False, ignore_unknown: bool = False
    ) -> Message:
        """A message with these fields, or with `json` from ProtoJSON, as `ParseDict` makes one."""
        if json:
            from ._json_dict import to_message

            return to_message(self, fields, ignore_unknown)
        if ignore_unknown:
            raise fail("argument", "ignore_unknown has no effect without json=True")
        is_open = self._well_known in (_well_known.Kind.STRUCT, _well_known.Kind.VALUE)
        if is_open and isinstance(fields, Mapping) and not _well_known.names_fields(self, fields):
            made: Message = _well_known.from_json_value(self, fields)
            return made
        return self._from_fields(fields if type(fields) is dict else dict(fields.items()))

    def __instancecheck__(self, instance: Any) -> bool:
        """By full name, as in an assignment, so also for another schema's message."""
        is_message = isinstance(instance, _core.Message)
        return is_message and _core.full_name(_core.type_of(instance)) == self.full_name

    def __or__(self, other: Any) -> _Union:
        return _Union((self,)).__or__(other)

    __ror__ = __or__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"'MessageType' object has no attribute {name!r}")
        if name in self._nested:
            return self._nested[name]
        refuse_foreign_name("MessageType", name)
        raise fail("not_found", f'{self.full_name} declares no type, enum or value "{name}"')

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._nested}

    @cached_property
    def _nested(self) -> dict[str, Any]:
        def is_own(part: _Named) -> bool:
            return part.full_name.rpartition(".")[0] == self.full_name

        enums = list(filter(is_own, self.schema.enums))
        parts = [*filter(is_own, self.schema.messages), *enums, *chain.from_iterable(enums)]
        return {part.name: part for part in parts}  # type: ignore[attr-defined]

    def parse_json(
        self, text: str | bytes, *, ignore_unknown: bool = False, limits: Limits | None = None
    ) -> Message:
        return _core.parse_text(self._handle, text, "json", ignore_unknown, False, limits)

    def parse_yaml(
        self, text: str | bytes, *, ignore_unknown: bool = False, limits: Limits | None = None
    ) -> Message:
        return _core.parse_text(self._handle, text, "yaml", ignore_unknown, False, limits)

    def parse_text(
        self, text: str | bytes, *, ignore_unknown: bool = False, limits: Limits | None = None
    ) -> Message:
        return _core.parse_text(self._handle, text, "text", ignore_unknown, False, limits)

    def field(self, name_or_number: str | int) -> Field:
        if isinstance(name_or_number, str):
            # The engine knows the other spellings, and the nearest name.
            if field := self._by_name.get(name_or_number):
                return field
            return self._by_number[_core.field_number(self._handle, name_or_number)]
        if name_or_number not in self._by_number:
            raise fail("not_found", f"{self.full_name} has no field number {name_or_number}")
        return self._by_number[name_or_number]

    @property
    def fields(self) -> list[Field]:
        """In declared order, without extensions."""
        return [field for field in self._by_number.values() if not field.is_extension]

    @property
    def extensions(self) -> list[Field]:
        return [field for field in self._by_number.values() if field.is_extension]

    @cached_property
    def oneofs(self) -> Mapping[str, list[Field]]:
        members: dict[str, list[Field]] = {}
        for field in self.fields:
            if field.oneof:
                members.setdefault(field.oneof, []).append(field)
        return members

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self._by_number.values()}

    @cached_property
    def _by_number(self) -> dict[int, Field]:
        fields = map(_make_field, _core.type_fields(self._handle))
        return {field.number: field for field in fields}

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema.message, (self.schema, self.full_name)


def _make_field(facts: tuple[Any, ...]) -> Field:
    *plain, message, enum = facts
    return Field._make((*plain, message and type_of(message), enum and enum_of(enum)))


class EnumValue(int):
    """An enum's number, with its name. An unrecognised number has no name and no index."""

    enum: Enum
    name: str | None
    index: int | None
    _handle: _core.Handle

    @property
    def number(self) -> int:
        return int(self)

    def __str__(self) -> str:
        return self.name or str(self.number)

    def __repr__(self) -> str:
        return f"<{self.enum.name}.{self.name or '?'}: {self.number}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.name:
            return Enum.from_name, (self.enum, self.name)
        return Enum.from_value, (self.enum, self.number)


class Enum(_Named):
    """Iterating gives its values in declared order, aliases too.

    `enum["NAME"]` is always the value, and so is `enum.NAME` unless the class has that attribute.
    """

    @cached_property
    def values(self) -> tuple[EnumValue, ...]:
        declared = enumerate(_core.enum_values(self._handle))
        return tuple(self._make(number, name, index) for index, (name, number) in declared)

    @property
    def is_closed(self) -> bool:
        """Whether its fields can hold only declared numbers, as in proto2."""
        return _core.enum_is_closed(self._handle)

    def from_name(self, name: str) -> EnumValue | None:
        return self._by_name.get(name)

    def for_number(self, number: int) -> EnumValue | None:
        """The first value declared with this number, or None."""
        return self._by_number.get(number)

    def from_value(self, number: int) -> EnumValue:
        """Never misses: an undeclared number comes back unrecognised, and keeps its number."""
        value = self.for_number(number)
        return self._make(number, None, None) if value is None else value

    def __getitem__(self, name: str) -> EnumValue:
        if not isinstance(name, str):
            raise fail(
                "type", f"an enum's value is found by its name; for {name!r}, use from_value"
            )
        value = self._by_name.get(name)
        return self.values[_core.enum_value_index(self._handle, name)] if value is None else value

    def __getattr__(self, name: str) -> EnumValue:
        if name == "_handle" or name.startswith("__"):
            raise AttributeError(f"'Enum' object has no attribute {name!r}")
        if name not in self._by_name:
            refuse_foreign_name("Enum", name)
        return self[name]

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._ipython_key_completions_()}

    def _ipython_key_completions_(self) -> list[str]:
        return [str(value) for value in self.values]

    def __reversed__(self) -> Iterator[EnumValue]:
        return reversed(self.values)

    def __iter__(self) -> Iterator[EnumValue]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema.enum, (self.schema, self.full_name)

    def _make(self, number: int, name: str | None, index: int | None) -> EnumValue:
        value = EnumValue(number)
        vars(value).update(enum=self, name=name, index=index, _handle=self._handle)
        return value

    @cached_property
    def _by_name(self) -> dict[str | None, EnumValue]:
        return {value.name: value for value in self.values}

    @cached_property
    def _by_number(self) -> dict[int, EnumValue]:
        return {value.number: value for value in reversed(self.values)}


def as_bytes(data: Data) -> bytes:
    if type(data) is bytes:
        return data
    view = memoryview(data)  # bytes(3) would be three zeros.
    if "O" in "".join(view.format.split(":")[::2]):  # Between colons are the names of members.
        raise fail("type", "an array of objects holds their addresses, not their bytes")
    return bytes(view)


# These caches spare the work of describing a part again. Nothing depends on a hit.


@lru_cache(maxsize=16)
def _schema_of(handle: _core.Handle) -> Schema:
    return Schema(handle)


@lru_cache(maxsize=16)
def _schema_from_set(data: bytes, hints: Hints, limits: Limits | None = None) -> Schema:
    return _load(_core.load_descriptor_set, data, hints, limits=limits)


@lru_cache(maxsize=16)
def _builtin_schema(bundle: str | None, hints: Hints) -> Schema:
    return _load(_core.load_builtin, bundle, hints)


@lru_cache(maxsize=512)
def type_of(handle: _core.Handle) -> MessageType:
    return MessageType(handle)


@lru_cache(maxsize=512)
def enum_of(handle: _core.Handle) -> Enum:
    return Enum(handle)


def enum_value_of(handle: _core.Handle, number: int) -> EnumValue:
    return enum_of(handle).from_value(number)
