"""A file's table on its way to becoming a dataset's rows. Layouts work on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.imports import grids, limits
from apps.imports.grids import Grid, plain
from apps.imports.mappings import Mapping
from apps.imports.notation import Ambiguous
from apps.imports.registry import Layout, Wide, registered
from apps.records import cells
from apps.records.datasets import Dataset
from apps.records.problems import Problem, problem
from apps.records.sheet import Mask, Values, distinct
from apps.records.store import Stored

#: How R, SAS, pandas, databases and people write a missing value.
MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>", ".", "-", "–", "—"})
CODES_SHOWN = 50


def filled(cell: str) -> str:
    """The cell, or "" if it only says that it is missing."""
    cell = cell.strip()
    return "" if cell.lower() in MISSING else cell


class Draft:
    def __init__(
        self, grid: Grid, dataset: Dataset, mapping: Mapping, stored: Stored, siblings: Callable[[], Iterable[Grid]]
    ) -> None:
        self.grid, self.dataset, self.mapping, self.stored = grid, dataset, mapping, stored
        #: The file's other sheets.
        self.siblings = siblings
        self.shape = registered().shapes.get(dataset.name)
        self.layout: Layout | None = None
        self.rows = grid.rows
        #: Our columns; and a wide table's, by title, until they are stacked.
        self.cells: dict[str, Values] = {}
        self.spread: dict[str, Values] = {}
        self.columns: dict[str, str] = {}
        self.constants: dict[str, str] = dict(mapping.get("constants", {}))
        self.wide: Wide = {}
        self.derived: list[str] = []
        self.skipped: Counter[str] = Counter(grid.skipped)
        self.notes: list[str] = []
        self.blockers: list[Problem] = []
        self.questions: list[Ambiguous] = []
        self.unknown_codes: list[dict[str, Any]] = []
        self.missing_endpoints: list[dict[str, Any]] = []
        #: The rows in which a text column holds a number.
        self.numeric: dict[str, Mask] = {}
        self.used: set[str] = set()
        self._source: NDArray[np.intp] | None = None
        self._recoded: set[str] = set()

    def __len__(self) -> int:
        return len(self.rows)

    def position(self, *titles: str) -> int | None:
        """Of the first of these titles that the file has, as typed or else in any spelling."""
        header = self.grid.header
        for title in titles:
            found = [at for at, own in enumerate(header) if own == title]
            found = found or [at for at, own in enumerate(header) if plain(own) == plain(title) != ""]
            if len(found) > 1:
                self.block(f"Two columns are titled “{title}”. Rename or delete one.", title)
            if found:
                return found[0]
        return None

    def at(self, position: int) -> Values:
        self.used.add(self.grid.header[position])
        column = self.grid.columns[position]
        return column if self._source is None else column[self._source]

    def theirs(self, *titles: str) -> Values:
        """A column of the file, in which NA is empty; all empty if the file has none of these titles."""
        position = self.position(*titles)
        return grids.same("", len(self)) if position is None else grids.each(self.at(position), filled)

    def ours(self, name: str) -> Values:
        return self.cells[name] if name in self.cells else grids.same("", len(self))

    def is_mapped(self, name: str) -> bool:
        return name in self.mapping.get("columns", ()) or name in self.mapping.get("constants", ())

    def derive(self, name: str, values: Values | str) -> None:
        """Fill one of our columns, unless the user has said what fills it."""
        if name in self.dataset.columns and not self.is_mapped(name):
            self.cells[name] = grids.same(values, len(self)) if isinstance(values, str) else values
            if name not in self.columns and name not in self.derived:
                self.derived.append(name)

    def take(self, at: NDArray[np.intp]) -> None:
        """Keep these rows, in this order. One may be taken several times."""
        self._source = at if self._source is None else self._source[at]
        self.rows = self.rows[at]
        for columns in (self.cells, self.spread, self.numeric):
            columns.update({name: values[at] for name, values in columns.items()})  # type: ignore[misc]

    def skip(self, where: Mask, cause: str) -> None:
        if where.any():
            self.skipped += Counter({cause: int((where & (self.rows > 0)).sum())})
            self.take(np.flatnonzero(~where))

    def skip_by(self, causes: Values) -> None:
        """Skip the rows that have a cause, such as the name of a test."""
        leaving = causes != ""
        if leaving.any():
            for at, (cause, count) in enumerate(Counter(causes[leaving & (self.rows > 0)]).most_common()):
                self.skipped[cause[:150] if at < CODES_SHOWN else "other causes"] += count
            self.take(np.flatnonzero(~leaving))

    def block(self, message: str, column: str | None = None) -> None:
        if (found := problem(message, column=column)) not in self.blockers:
            self.blockers.append(found)

    def stack(self) -> None:
        """Make a row of each cell of a wide table."""
        if not self.spread or not self.shape:
            return
        count, width = len(self), len(self.spread)
        limits.check_shape(count * width, len(self.cells))
        values, self.spread = np.column_stack(list(self.spread.values())).ravel(), {}
        self.take(np.repeat(np.arange(count), width))
        self.cells[self.shape.into] = values
        for name in dict.fromkeys(name for fixed in self.wide.values() for name in fixed):
            column = self.cells[name] = self.ours(name)
            for at, fixed in enumerate(self.wide.values()):
                if name in fixed:
                    column[at::width] = fixed[name]

    def codes(self, key: str) -> dict[str, str]:
        return {cells.fold(theirs): ours for theirs, ours in self.mapping.get("codes", {}).get(key, {}).items()}

    def recode(self, name: str) -> None:
        """Apply the mapping's codes for a column, once."""
        if (codes := self.codes(name)) and name in self.cells and name not in self._recoded:
            self.cells[name] = grids.each(self.cells[name], partial(recoded, codes))
        self._recoded.add(name)

    def check_codes(
        self, key: str, label: str, parse: cells.Parser, options: list[str], where: Mask | None = None
    ) -> None:
        """Read codes by the file's own code list where it fits, and list those that nothing explains."""
        name = key.partition(":")[0]
        chosen = slice(None) if where is None else where
        found = [cell for cell in distinct(self.cells[name][chosen])[1] if cell.strip()]
        titles = [self.columns[name]] if name in self.columns else list(self.wide)
        lists = [self.grid.labels.get(title, {}) for title in titles]
        labels = lists[0] if lists and all(other == lists[0] for other in lists) else {}
        is_recoded = bool({key, name} & self.mapping.get("codes", {}).keys())
        readable = {code: labels[code] for code in found if code in labels and parses(parse, labels[code])}
        if is_recoded or len(readable) < len(found):
            readable = {code: label for code, label in readable.items() if not parses(parse, code)}
        if readable:
            self.cells[name] = self.cells[name].copy()
            self.cells[name][chosen] = grids.each(self.cells[name][chosen], lambda cell: readable.get(cell, cell))
        unknown = sorted({code.strip() for code in found[:5000] if code not in readable and not parses(parse, code)})
        if unknown:
            codes = [code[:100] for code in unknown[:CODES_SHOWN]]
            self.unknown_codes.append({"key": key, "label": label, "codes": codes, "options": options})


def recoded(codes: dict[str, str], cell: str) -> str:
    """A table that went through pandas has 2.0 for the code 2."""
    folded = cells.fold(cell)
    return codes.get(folded, codes.get(folded.removesuffix(".0"), cell))


def parses(parse: cells.Parser, cell: str) -> bool:
    try:
        parse(cell.strip())
    except ValueError:
        return False
    return True
