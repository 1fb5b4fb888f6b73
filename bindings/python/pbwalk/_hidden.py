"""The attributes of a message that hide one of its fields. Each refuses to pass for the value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from . import _core
from ._errors import fail
from ._schema import MessageType

# This never grows: a later method gives way to a field of its name.
HIDING_NAMES = frozenset((
    "byte_size", "clear", "content_hash", "copy", "descriptor", "discard_unknown_fields",
    "edited", "merge", "missing_fields", "pack", "query", "save",
    "serialize", "set_unknown_fields", "to_dict", "to_json", "to_numpy", "to_text",
    "unknown_fields", "unpack", "view", "which", "with_hints",
))  # fmt: skip


def _advice(kind: str, field: str) -> str:
    name = field.rpartition(".")[2]
    return f'.{name} is the {kind} that hides the field "{field}"; write message["{name}"] for that'


class HidingMethod:
    """It can be called, as the method could."""

    __slots__ = ("__wrapped__", "_field")
    __wrapped__: Callable[..., Any]
    _field: str

    def __init__(self, method: Callable[..., Any], field: str) -> None:
        object.__setattr__(self, "__wrapped__", method)
        object.__setattr__(self, "_field", field)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<{_advice('method', self._field)}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            return getattr(self.__wrapped__, name)
        raise fail("not_found", _advice("method", self._field))

    def __reduce__(self) -> tuple[Any, ...]:
        return HidingMethod, (self.__wrapped__, self._field)

    def _refuse(self, *_: object) -> NoReturn:
        raise fail("type", _advice("method", self._field))

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __bool__ = _refuse
    __str__ = __format__ = __bytes__ = __int__ = __float__ = __add__ = __radd__ = _refuse
    __len__ = __iter__ = __contains__ = __getitem__ = __setitem__ = __setattr__ = _refuse


class HidingDescriptor(MessageType):
    """It serves as the message's type."""

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) if isinstance(other, MessageType) else self._refuse()

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        return f"<pbwalk.MessageType {self.full_name}: {self._advice}>"

    def __str__(self) -> str:
        self._refuse()

    @property
    def _advice(self) -> str:
        return _advice("type", f"{self.full_name}.descriptor")

    def _refuse(self) -> NoReturn:
        raise fail("type", self._advice)


def mark_hidden(attribute: Any, name: str, field: str) -> Any:
    """`field` is the full name of the one that `name` would mean."""
    if name not in HIDING_NAMES or not field.endswith(f".{name}"):
        return attribute
    if isinstance(attribute, _core.Type):
        return HidingDescriptor(attribute._handle)
    return HidingMethod(attribute, field)
