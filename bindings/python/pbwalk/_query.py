"""Compiled queries."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from . import _core
from ._bridge import Described, Generated
from ._cache import cached_property
from ._errors import fail
from ._limits import Limits
from ._schema import MessageType, as_message, as_type

if TYPE_CHECKING:
    from ._files import Records
    from ._message import Message


class Query:
    """An expression in the language of jq, compiled once. Any number of threads may run it.

    With a `type`, names are checked now; otherwise as it runs. `variables` holds the values of its
    `$names`: those of JSON, NumPy's numbers and arrays, and messages, which become objects.

    `unset_as_default` reads an unset scalar or enum as its default, and `unwrap` turns well-known
    types in the results into their JSON values. `$ENV` needs an `environment`, such as
    `os.environ`, and `debug` and `stderr` need `log`, which lets them write to standard error.

    With `null_input` it runs once, and reads records as `inputs`. `no_hints` shows values as they
    are stored, and so does `hints=False`.
    """

    def __init__(
        self,
        expression: str,
        type: MessageType | Described | None = None,
        *,
        variables: Mapping[str, Any] | None = None,
        hints: bool = True,
        limits: Limits | None = None,
        unset_as_default: bool = False,
        unwrap: bool = False,
        environment: Mapping[str, str] | None = None,
        log: bool = False,
        null_input: bool = False,
        no_hints: bool = False,
    ) -> None:
        self.expression = expression
        self.type: MessageType | None = as_type(type)
        self._options: dict[str, Any] = {
            "variables": dict(variables or {}),
            "hints": hints and not no_hints,
            "limits": limits,
            "unset_as_default": unset_as_default,
            "unwrap": unwrap,
            "environment": None if environment is None else dict(environment),
            "log": log,
            "null_input": null_input,
        }
        self._for_reading = self._compile(is_edit=False)

    def run(self, source: Message | Records | Generated) -> Iterator[Any]:
        """Its results for a message, or for each remaining record.

        Editing the message meanwhile may end them with an error.
        """
        own = self._subject(source)
        guarded: Any = own if isinstance(own, _core.Message) else getattr(own, "_stream", None)
        if guarded is None:
            raise TypeError(f"a query runs on a Message or Records, not {type(source).__name__}")
        jobs = 1 if isinstance(own, _core.Message) else own._jobs
        return chain.from_iterable(_batches(_core.start(self._for_reading, guarded, jobs)))

    def edit(self, message: Message | Generated) -> Message | None:
        """A copy with the assignments and deletions applied; None if the expression drops it."""
        return _core.edit(self._for_editing, self._subject(message))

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

    def _subject(self, source: object) -> Any:
        own = as_message(source, self.type)
        if self._options["null_input"] and isinstance(own, _core.Message):
            raise fail("argument", "null_input= is for records, not for a message")
        return own

    @cached_property
    def _for_editing(self) -> _core.Guarded:
        return self._compile(is_edit=True)

    def _compile(self, is_edit: bool) -> _core.Guarded:
        return _core.compile(self.type._handle if self.type else None, self._source(is_edit))

    def _source(self, is_edit: bool = False) -> _core._QuerySource:
        options = self._options
        variables = options["variables"].items()
        environment = options["environment"]
        if environment is not None:
            environment = tuple(os.fsencode(f"{name}={text}") for name, text in environment.items())
        return (
            self.expression,
            tuple((name, _to_json(value, options["hints"])) for name, value in variables),
            environment,
            (
                options["hints"],
                is_edit,
                options["unset_as_default"],
                options["unwrap"],
                options["log"],
                options["null_input"],
            ),
            options["limits"],
        )


def _batches(run: _core.Guarded) -> Iterator[list[Any]]:
    # Being a generator, it cannot be entered by two threads at once.
    while (batch := _core.fetch(run)) is not None:
        yield batch


def _to_json(value: Any, hints: bool) -> str:
    import json  # Most programs never need it, and it takes longer to import than this package.

    def simplify(given: Any) -> Any:
        part = as_message(given)
        if isinstance(part, bytes | bytearray | memoryview):
            # Either guess would make some comparisons silently false.
            advice = "give a str: the text where hints show them as text, else their base64"
            raise fail("type", f"a variable cannot hold bytes; {advice}")
        if isinstance(part, _core.Message):
            return json.loads(_message_to_json(cast("Message", part), hints))
        if isinstance(part, Mapping | Sequence):
            return dict(part) if isinstance(part, Mapping) else list(part)
        if hasattr(part, "tolist"):  # NumPy's.
            return part.tolist()
        raise fail("type", f"a variable cannot hold a {type(part).__name__}")

    return json.dumps(value, default=simplify)


def _message_to_json(message: Message, hints: bool) -> Any:
    known = message.copy()
    known.discard_unknown_fields()
    if known != message:
        raise fail("type", "a variable cannot hold a message with unknown fields")
    return next(Query("tojson", hints=hints).run(message))


@lru_cache(maxsize=64)
def _recently_compiled(expression: str, type: MessageType | None) -> Query:
    return Query(expression, type)
