"""What is wrong with a write, by source row."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class Problem(NamedTuple):
    row: int | None  # as the user's editor or spreadsheet numbers it
    column: str | None
    value: str | None
    message: str


def problem(message: str, row: int | None = None, column: str | None = None, value: object = None) -> Problem:
    """A problem whose text any database and any page can hold, whatever the input was."""
    return Problem(
        int(row) if row else None,
        column and _printable(column, 100),
        None if value is None else _printable(str(value), 200),
        _printable(message, 2000),
    )


def _printable(text: str, limit: int) -> str:
    text = text if len(text) <= limit else text[:limit] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def storable(value: Any) -> Any:
    """Text, or JSON that holds text, without the characters that PostgreSQL refuses."""
    if isinstance(value, dict):
        return {storable(key): storable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [storable(inner) for inner in value]
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda found: found.row or 0)


class Rejected(Exception):
    """The input is bad, and nothing was stored."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(f"{len(problems)} problems")  # the problems may name subjects, so they stay out of logs
        self.problems = in_order(problems)


class Conflict(Rejected):
    """The input may be good, but it was made before a change that it would undo."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"
