"""Compiled queries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from . import _core
from ._limits import DEFAULT_LIMITS, Limits
from ._schema import MessageType

if TYPE_CHECKING:
    from ._message import Message


class Query:
    """An expression in the language of jq, compiled once. Any number of threads may run it.

    With a `type`, names are checked now; otherwise as it runs. `variables` holds the JSON values
    of its `$names`.
    """

    def __init__(
        self,
        expression: str,
        type: MessageType | None = None,
        *,
        variables: Mapping[str, Any] | None = None,
        hints: bool = True,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self.expression = expression
        self.type = type
        self._options: dict[str, Any] = {
            "variables": dict(variables or {}),
            "hints": hints,
            "limits": limits,
        }
        self._for_reading = self._compile(is_edit=False)

    def run(self, message: Message) -> Iterator[Any]:
        """Its results for the message. Editing the message meanwhile may end them with an error."""
        return self._run(message)

    def edit(self, message: Message) -> Message | None:
        """A copy with the assignments and deletions applied; None if the expression drops it."""
        return _core.edit(self._for_editing, message)

    def __repr__(self) -> str:
        return f"pbwalk.Query({self.expression!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Query, **self._options), (self.expression, self.type)

    @staticmethod
    def _for(expression: str | Query, type: MessageType | None, variables: dict[str, Any]) -> Query:
        if isinstance(expression, str):
            if variables:
                return Query(expression, type, variables=variables)
            return _recently_compiled(expression, type)
        if variables:
            raise TypeError("a compiled query has its variables already")
        return expression

    @cached_property
    def _for_editing(self) -> _core.Guarded:
        return self._compile(is_edit=True)

    def _compile(self, is_edit: bool) -> _core.Guarded:
        variables = self._options["variables"].items()
        return _core.compile(
            self.type._handle if self.type else None,
            self.expression,
            tuple((name, _to_json(value)) for name, value in variables),
            self._options["hints"],
            is_edit,
            self._options["limits"],
        )

    def _run(self, source: Message | _core.Guarded) -> Iterator[Any]:
        return chain.from_iterable(_batches(_core.start(self._for_reading, source)))


def _batches(run: _core.Guarded) -> Iterator[list[Any]]:
    # Being a generator, it cannot be entered by two threads at once.
    while (batch := _core.fetch(run)) is not None:
        yield batch


def _to_json(value: Any) -> str:
    import json  # Most programs never need it, and it takes longer to import than this package.

    return json.dumps(value)


@lru_cache(maxsize=64)
def _recently_compiled(expression: str, type: MessageType | None) -> Query:
    return Query(expression, type)
