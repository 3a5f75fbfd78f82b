"""Text cells on their way in. Forms, files and JSON bodies all become a table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
        names = dict.fromkeys(name for record in listed for name in record)
        cells = {name: [_cell(record[name]) if name in record else None for record in listed] for name in names}
        return cls(cells, range(1, len(listed) + 1))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return json.dumps(value) if isinstance(value, list | tuple | dict) else str(value)
