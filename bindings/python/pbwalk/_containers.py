"""Repeated fields as sequences and mappings. Each is a live view of its message."""

from __future__ import annotations

import operator
import struct
import sys
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    MutableSequence,
    Sequence,
    ValuesView,
)
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _core, _well_known
from ._bridge import is_generated
from ._errors import RangeError, WrongTypeError, fail
from ._foreign import ForeignName
from ._schema import Field, as_bytes, as_message, type_of

if TYPE_CHECKING:
    from ._message import Message

_PLAIN = (str, bytes, int, float, _core.Message)


def field_of(message: Message, name: str) -> Field:
    return type_of(_core.type_of(message)).field(name)


def _refuse_time(value: Any, field: Field) -> None:
    """NumPy would give some as a count of their unit, which a Value or a wrapper would take."""
    is_numpys = type(value).__name__ in ("datetime64", "timedelta64")
    is_pythons = hasattr(value, "isoformat") or hasattr(value, "total_seconds")
    if is_pythons or (is_numpys and (field.message_type or not isinstance(value.item(), int))):
        wanted = field.message_type.full_name if field.message_type else field.type
        raise fail(
            "type",
            f'field "{field.full_name}" takes {wanted}, not {type(value).__name__}; of times, '
            "only a Timestamp takes a datetime, and a Duration a timedelta",
        )


def plain(value: Any, field: Field | None = None) -> Any:
    """One value of the field, as one of the few types that the extension takes."""
    declared = field
    message_type = field.message_type if field else None
    kind = message_type._well_known if message_type else _well_known.Kind.NONE
    if message_type and kind == _well_known.Kind.WRAPPER:
        field = message_type.field(1)  # The engine wraps it.
    if type(value) is int and field and field.type in ("float", "double"):
        return float(value)  # It may have more than 64 bits.
    # A generated Struct is also a mapping, and so can give any other type its fields.
    if is_generated(value) and not (isinstance(value, Mapping) and message_type and not kind):
        value = as_message(value, message_type)
    if isinstance(value, _PLAIN) and kind != _well_known.Kind.VALUE:
        return value
    if isinstance(value, Mapping):
        return message_type.from_dict(value) if message_type else dict(value.items())
    if message_type and kind:
        value = _well_known.wrap(message_type, value)
    if isinstance(value, _PLAIN):
        return value
    if declared:
        _refuse_time(value, declared)
    if isinstance(value, bytearray | memoryview):
        return as_bytes(value)
    if getattr(value, "ndim", None) == 0:  # A NumPy scalar.
        return value.item()
    if field and field.type == "bytes" and hasattr(value, "tobytes"):
        has_objects = getattr(getattr(value, "dtype", None), "hasobject", False)
        return value if has_objects else value.tobytes()  # Those would be their addresses.
    return value


def _same_layout(values: object, wanted: str | None) -> memoryview | None:
    """The buffer of `values`, if it holds just what the field's C array would."""
    try:
        view = memoryview(values)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    given = {"l": "q", "L": "Q"}.get(view.format, view.format)
    fits = given == wanted and view.itemsize == struct.calcsize(given)
    return view if fits and view.ndim == 1 and view.c_contiguous else None


def align(view: memoryview[Any], alignment: int = 8) -> memoryview[Any]:
    """The bytes themselves if their address is a multiple of `alignment`, else a copy at one."""
    return view if _core.is_aligned(view, alignment) else memoryview(bytes(view))


class Repeated(_core.List, _core.Exporter, MutableSequence[Any]):
    """A list field. One of numbers also has the buffer protocol."""

    __slots__ = ()

    MergeFrom = ForeignName()

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        if not isinstance(index, slice):
            _core.set_at(self._message, self._name, index, plain(value, self._field))
            return
        positions = range(len(self))[index]
        if positions.step == 1:
            self._splice(positions.start, len(positions), value)
        else:
            elements = self._stored()
            elements[index] = value
            self[:] = elements

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        if not isinstance(index, slice):
            _core.remove(self._message, self._name, index)
            return
        positions = range(len(self))[index]
        if positions.step == 1:
            self._splice(positions.start, len(positions), ())
        else:
            elements = self._stored()
            del elements[index]
            self[:] = elements

    def insert(self, index: SupportsIndex, value: Any) -> None:
        position = range(len(self))[operator.index(index) :].start
        self._splice(position, 0, (value,))

    def extend(self, values: Iterable[Any]) -> None:
        """Adds all the values, or none."""
        self._splice(-1, 0, values)

    def clear(self) -> None:
        _core.clear(self._message, self._name, False)

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        keys = list(self if key is None else map(key, self))
        pairs = sorted(
            zip(keys, self._stored(), strict=True), key=lambda pair: pair[0], reverse=reverse
        )
        self[:] = [element for _, element in pairs]

    def reverse(self) -> None:
        self[:] = self._stored()[::-1]

    def view(self, index: SupportsIndex | None = None, *, aligned: bool = False) -> memoryview[Any]:
        """The numbers as a read-only array, or with an index the bytes of one element.

        Nothing is copied if the input holds them that way, unless they must be `aligned` and are
        not. Later edits do not show in it.
        """
        if index is None and (code := _core.number_format(self._message, self._name)):
            numbers = memoryview(_core.view_numbers(self._message, self._name))
            return (align(numbers, struct.calcsize(code)) if aligned else numbers).cast(code)
        view = None if index is None else _core.view_bytes(self._message, self._name, index)
        if view is None:
            field = self._field
            wanted = "numbers" if index is None else "bytes"
            raise fail("type", f'field "{field.full_name}" holds {field.type}, not {wanted}')
        return align(view) if aligned else view

    def __add__(self, other: list[Any] | Repeated) -> list[Any]:
        return [*self, *other] if isinstance(other, list | Repeated) else NotImplemented

    def __radd__(self, other: list[Any]) -> list[Any]:
        return [*other, *self] if isinstance(other, list) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | bytes) or not isinstance(other, Sequence):
            return NotImplemented
        return list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    @property
    def _field(self) -> Field:
        return field_of(self._message, self._name)

    def _slice(self, positions: slice) -> list[Any]:
        return [self[position] for position in range(len(self))[positions]]

    def _append(self, value: Any) -> None:
        self._splice(-1, 0, (value,))

    def _stored(self) -> list[Any]:
        """The elements to put back: without hints, which might give bytes another encoding."""
        return list(Repeated(_core.with_hints(self._message, False), self._name))

    def _splice(self, start: int, removed: int, values: Iterable[Any]) -> None:
        _splice(self._message, self._field, start, removed, values)


def _splice(message: Message, field: Field, start: int, removed: int, values: Any) -> None:
    """A negative `start` appends."""
    if type(values) not in (list, tuple):
        is_one_value = isinstance(values, str | bytes | Mapping | _core.Message)
        if is_one_value or not isinstance(values, Iterable):
            given = type(values).__name__
            raise fail("type", f'field "{field.full_name}" takes a list, not {given}')
        appends = start < 0 or start == len(message[field.name])
        numbers = _same_layout(values, _core.number_format(message, field.name))
        if appends and numbers is not None:
            _core.add_numbers(message, field.name, numbers)
            return
    added = tuple([plain(value, field) for value in values])
    _core.splice(message, field.name, start, removed, added)


class Map(_core.Map, MutableMapping[Any, Any]):
    """A map field, ordered by key."""

    __slots__ = ()

    MergeFrom = ForeignName()
    get_or_create = ForeignName()

    def __contains__(self, key: object) -> bool:
        try:
            return self._lookup(key) is not None
        except WrongTypeError:
            return False

    def popitem(self) -> tuple[Any, Any]:
        """Removes the entry with the least key, and returns it."""
        item = _core.pop(self._message, self._name)
        if item is None:
            raise fail("not_found", "the map is empty")
        return item

    def items(self) -> ItemsView[Any, Any]:
        return _Items(self)

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def update(self, other: Any = (), /, **entries: Any) -> None:
        """Puts all the entries, or none."""
        self._put_all(dict(other, **entries), replace=False)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        """With no default, adds an empty message under an absent key."""
        if default is None:
            return _core.put_message(self._message, self._name, plain(key))
        if key not in self:
            self[key] = default
        return self[key]

    def clear(self) -> None:
        _core.clear(self._message, self._name, False)

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)

    def _ipython_key_completions_(self) -> list[Any]:
        return list(self)

    def _get(self, key: Any) -> Any:
        value = self._lookup(key)
        if value is None:
            raise self._missing(key)
        return value

    def _put(self, key: Any, value: Any) -> None:
        self._put_all({key: value}, replace=False)

    def _delete(self, key: Any) -> None:
        if self._lookup(key) is None:
            raise self._missing(key)
        _core.delete(self._message, self._name, plain(key))

    def _lookup(self, key: object) -> Any:
        try:
            return _core.lookup(self._message, self._name, plain(key))
        except RangeError:
            return None

    def _missing(self, key: object) -> Exception:
        name = field_of(self._message, self._name).full_name
        return fail("not_found", f'field "{name}" has no key {key!r}')

    def _put_all(self, entries: Mapping[Any, Any], replace: bool) -> None:
        field = field_of(self._message, self._name)
        if not isinstance(entries, Mapping):
            given = type(entries).__name__
            raise fail("type", f'field "{field.full_name}" takes a mapping, not {given}')
        value_field = field.message_type.field("value") if field.message_type else None
        keys = tuple(map(plain, entries))
        values = tuple(plain(value, value_field) for value in entries.values())
        _core.put_all(self._message, self._name, keys, values, replace)


class _Items(ItemsView[Any, Any]):
    _mapping: Map

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return _core.Iterator(self._mapping._message, self._mapping._name, True, True)


class _Values(ValuesView[Any]):
    _mapping: Map

    def __iter__(self) -> Iterator[Any]:
        return _core.Iterator(self._mapping._message, self._mapping._name, False, True)


def assign(message: Message, name: str, value: Any) -> None:
    """Gives a field of any shape its whole value."""
    if value is None:
        _core.clear(message, name, False)
        return
    field = field_of(message, name)
    if not field.is_list and not field.is_map:
        _core.set(message, name, plain(value, field))
    elif isinstance(value, Repeated | Map) and value._message is message and value._name == name:
        pass  # The second half of `message.field += values`.
    elif field.is_list:
        _splice(message, field, 0, sys.maxsize, value)
    else:
        Map(message, name)._put_all(value, replace=True)
