"""Text cells on their way in. Forms, files and JSON bodies all become a table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Any

from apps.records.problems import Problem


@dataclass(frozen=True)
class Table:
    #: Cells by column name. "" is an empty cell; None, like a missing column, leaves a stored value as it is.
    cells: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    #: The number by which the user knows each row.
    rows: Sequence[int] = ()
    #: Rows that could not even be split into cells.
    problems: Sequence[Problem] = ()

    @classmethod
    def of(cls, records: Iterable[Mapping[str, Any]]) -> Table:
        listed = list(records)
        names = dict.fromkeys(chain.from_iterable(listed))
        return cls({name: _column(listed, name) for name in names}, range(1, len(listed) + 1))


def _column(records: list[Mapping[str, Any]], name: str) -> list[str | None]:
    with suppress(KeyError):
        values = list(map(itemgetter(name), records))
        return values if set(map(type, values)) == {str} else list(map(_cell, values))
    return [_cell(record[name]) if name in record else None for record in records]


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return json.dumps(value) if isinstance(value, list | tuple | dict) else str(value)
