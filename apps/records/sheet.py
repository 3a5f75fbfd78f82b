"""Incoming rows, parsed a column at a time. Each distinct cell is parsed once."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.records.columns import Column
from apps.records.datasets import Dataset
from apps.records.problems import Problem, problem
from apps.records.table import Table
from apps.records.terms import Spellings

Mask = NDArray[np.bool_]
Values = NDArray[np.object_]
Indexes = NDArray[np.intp]


def objects(items: Iterable[Any], count: int = -1) -> Values:
    return np.fromiter(items, dtype=object, count=count)


def distinct(values: Values) -> tuple[Indexes, Values]:
    """Each value's index into the distinct ones, or -1 for None."""
    return pd.factorize(values)


class Sheet:
    """A dataset's `normalize` reads `sheet[column]`, and calls `set`, `convert`, `reject` and `skip`."""

    def __init__(self, dataset: Dataset, table: Table, spellings: Spellings) -> None:
        self.dataset = dataset
        self.rows = np.asarray(table.rows, dtype=np.int64)
        self.problems: list[Problem] = list(table.problems)
        self.invalid = np.zeros(len(self.rows), dtype=bool)
        self.skipped = self.invalid.copy()
        self.skips: Counter[str] = Counter()
        self.given: dict[str, Mask] = {}
        #: Cells that have been rejected, and so are not reported twice.
        self.bad: dict[str, Mask] = {}
        self._values: dict[str, Values] = {}
        self._cells = table.cells
        for column in dataset.columns.values():
            self._parse(column, spellings)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Values:
        return self._values[name]

    @property
    def valid(self) -> Mask:
        return ~(self.invalid | self.skipped)

    def _parse(self, column: Column, spellings: Spellings) -> None:
        name, term = column.name, self.dataset.terms.get(column.name)

        def parse(cell: str) -> Any:
            if not (cell := cell.strip()):
                return column.default
            return spellings.of(term, column.parse(cell)) if term else column.parse(cell)

        self.bad[name] = np.zeros(len(self), dtype=bool)
        if name in self._cells:
            codes, uniques = distinct(np.asarray(self._cells[name], dtype=object))
            self.given[name] = codes >= 0
            self._values[name] = self._parsed(name, range(len(self)), codes, uniques, parse)
        else:
            self.given[name] = np.zeros(len(self), dtype=bool)
            self._values[name] = np.full(len(self), column.default, dtype=object)

    def convert(self, name: str, parse: Callable[[Any], Any], where: Mask | None = None) -> None:
        """Pass the column's filled cells through `parse`. Its ValueError rejects the cell."""
        chosen = self.filled(name)
        at = np.flatnonzero(chosen if where is None else chosen & where)
        self._values[name][at] = self._parsed(name, at, *distinct(self[name][at]), parse)

    def _parsed(
        self, name: str, at: range | Indexes, codes: Indexes, uniques: Values, parse: Callable[[Any], Any]
    ) -> Values:
        """The values of the cells at these positions. One that is rejected, or has the code -1, gets the default."""
        parsed = np.full(len(uniques) + 1, self.dataset.columns[name].default, dtype=object)
        advice: dict[int, str] = {}
        for index, cell in enumerate(uniques):
            try:
                parsed[index] = parse(cell)
            except ValueError as error:
                advice[index] = str(error)
        if advice:
            for failed in np.flatnonzero(np.isin(codes, list(advice))):
                self.reject_one(at[failed], name, advice[codes[failed]])
        return parsed[codes]

    def filled(self, name: str) -> Mask:
        """Cells that hold a value."""
        if not self.given[name].any():
            return self.given[name]
        return self.given[name] & ~self.bad[name] & ~self.empty(name)

    def empty(self, name: str) -> Mask:
        blank = "" if self.dataset.columns[name].kind in ("text", "choice", "list") else None
        return np.equal(self[name], np.array(blank, dtype=object)) & ~self.bad[name]

    def set(self, name: str, values: Any, where: Mask) -> None:
        """Write one value, or one for each chosen row, as if the user had given it."""
        self._values[name][where] = values
        self.given[name] = self.given[name] | where

    def reject(self, where: Mask, name: str, message: str) -> None:
        for index in np.flatnonzero(where & ~self.bad[name]):
            self.reject_one(index, name, message)

    def reject_one(self, index: int | np.intp, name: str, message: str) -> None:
        cell = self._cells[name][int(index)] if name in self._cells else None
        self.problems.append(problem(message, self.rows[index], name, cell))
        self.invalid[index] = self.bad[name][index] = True

    def skip(self, where: Mask, cause: str) -> None:
        """Leave rows out without an error, and count them under `cause`."""
        where = where & self.valid
        if count := int(where.sum()):
            self.skips[cause] += count
            self.skipped |= where

    def require(self, name: str) -> None:
        """Reject the rows that lack a value: with one error in all, if the whole column is missing."""
        lacking = self.empty(name) & ~self.skipped
        if name in self._cells or len(self) == 1:
            self.reject(lacking, name, f"Give the {self.dataset.columns[name].label.lower()}: it is required.")
        elif lacking.any():
            self.problems.append(problem(f"Add the column “{name}”: it is required.", column=name))
            self.invalid |= lacking

    def frame(self, where: Mask) -> pd.DataFrame:
        """The chosen rows, with their source `row`."""
        chosen = slice(None) if where.all() else where
        values = pd.DataFrame({name: cells[chosen] for name, cells in self._values.items()}, dtype=object, copy=False)
        return values.assign(row=self.rows[where])
