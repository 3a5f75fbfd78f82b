"""Text cells under a header: what every format of file becomes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.imports import limits
from apps.records import cells
from apps.records.problems import Problem, problem
from apps.records.sheet import Mask, Values, distinct, objects

#: Whether a title is known or, better, what it is known as.
Knows = Callable[[str], bool | str]
Records = list[list[str]]
#: How far down a header is looked for.
HEAD = 60


@dataclass
class Grid:
    header: list[str]
    columns: list[Values] | Sparse
    #: The number by which the user knows each row. It is negative for one that only earlier files hold.
    rows: NDArray[np.int64]
    header_row: int | None = None
    #: Rows that could not be split into cells.
    problems: list[Problem] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    #: False where the program that wrote the file may have grouped thousands with a point.
    point_is_decimal: bool = True
    #: What the file says that a column's codes stand for.
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: For a feed of changes, the same subjects' records as they stood before it.
    before: Grid | None = None
    #: Those records again, with the items spoilt that the feed gives a value.
    unsaid: Grid | None = None
    #: For each title, the heading that spans it in the row above.
    headings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Sequence[Mapping[str, str]], rows: Iterable[int], header: Iterable[str] = ()) -> Grid:
        titles = list(dict.fromkeys(chain(header, chain.from_iterable(records))))
        limits.check_shape(len(records), 1)
        limits.check_shape(1, len(titles))
        return cls(titles, Sparse(titles, records), np.fromiter(rows, np.int64))

    def head(self, count: int) -> Records:
        if isinstance(self.columns, Sparse):
            return [[record.get(title, "") for title in self.header] for record in self.columns.records[:count]]
        return [[column[at] for column in self.columns] for at in range(min(count, len(self.rows)))]


@dataclass(frozen=True)
class Sparse:
    """Columns that are made when asked for. An EDC's export has thousands, and each record only a few."""

    titles: list[str]
    records: Sequence[Mapping[str, str]]

    def __getitem__(self, position: int) -> Values:
        title = self.titles[position]
        return objects([record.get(title, "") for record in self.records])


@dataclass(frozen=True)
class Page:
    """A sheet, or a file in a zip. `grid` takes a test of column titles, by which it finds the header."""

    name: str
    grid: Callable[[Knows], Grid]
    hidden: bool = False


@dataclass(frozen=True)
class File:
    format: str
    title: str
    sheets: list[Page]
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, format: str, title: str, grid: Grid, notes: Sequence[str] = ()) -> File:
        return cls(format, title, [Page("", lambda knows: grid)], notes)


def plain(title: str) -> str:
    """What two spellings of one title share: its letters and digits."""
    return re.sub(r"[\W_]", "", cells.fold(title[:200]))


def each(values: Values, change: Callable[[str], Any]) -> Values:
    """Apply a function once to each distinct cell."""
    codes, uniques = distinct(values)
    return objects(map(change, uniques), len(uniques))[codes]


def groups(*columns: Values | NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the rows from 0, in order of appearance, so that those with equal cells share a number."""
    ids = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        codes, uniques = pd.factorize(column)
        ids = pd.factorize(ids * len(uniques) + codes)[0]
    return ids


def firsts(ids: NDArray[np.intp]) -> NDArray[np.intp]:
    """The first row of each group."""
    return np.unique(ids, return_index=True)[1]


def combined(change: Callable[..., Any], *columns: Values) -> Values:
    """Apply a function once to each distinct combination of cells."""
    ids = groups(*columns)
    first = firsts(ids)
    return objects(map(change, *(column[first] for column in columns)), len(first))[ids]


def where(values: Values, test: Callable[[str], Any]) -> Mask:
    return each(values, test).astype(bool)


def same(value: str, count: int) -> Values:
    return np.full(count, value, dtype=object)


def as_text(value: Any) -> str:
    """A typed cell as a person would have written it."""
    if isinstance(value, float):
        # 15 digits are all that a spreadsheet shows, and drop the noise of its arithmetic.
        return "" if value != value else f"{value:.15g}" if abs(value) < 1e15 else f"{value:.0f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, date | time):
        return (value.date() if isinstance(value, datetime) and value.time() == time() else value).isoformat()
    return "" if value is None else str(value)


def texts(values: Iterable[Any]) -> list[str]:
    return [value if value.__class__ is str else as_text(value) for value in values]


def find_header(records: Records, knows: Knows) -> tuple[int, int]:
    """The header's index and how many of its titles are known. Titles and notes above it are narrower than a table."""
    head = [[cell for cell in record[: limits.MAX_COLUMNS] if cell.strip()] for record in records[:HEAD]]
    widest = max(map(len, head), default=0)
    known = {
        at: len({title if (name := knows(title)) is True else name for title in row} - {False, ""})
        for at, row in enumerate(head)
        if row
    }
    best = max(known, key=lambda at: known[at], default=0)
    if known.get(best, 0) < 2 or len(head[best]) * 4 < widest:
        best = next((at for at in known if len(head[at]) * 2 > widest), 0)
    elif best + 1 in known and all(a == b for a, b in zip_longest(*records[best : best + 2], fillvalue="") if knows(a)):
        best += 1  # a header of two rows, in which the plain titles are merged down
    return best, known.get(best, 0)


def from_records(records: Records, knows: Knows) -> Grid:
    """The table in a sheet's rows, which are numbered from 1."""
    start, _ = find_header(records, knows)
    header = [title.strip() for title in records[start]] if records else []
    body, width = records[start + 1 :], len(header)
    limits.check_shape(len(body), width)
    above = [cell.strip() for cell in records[start - 1]] if start else []
    headings = (above + [""] * width)[:width]
    for right in range(1, width):
        headings[right] = headings[right] or headings[right - 1]
    header = _told_apart(header, headings)
    grid = Grid(header, [], np.arange(start + 2, start + 2 + len(body)), start + 1)
    grid.headings = dict(zip(header, headings, strict=True))
    used = np.ones(len(body), dtype=bool)
    for at in np.flatnonzero(np.fromiter(map(len, body), np.intp, len(body)) != width):
        record = body[at]
        if any(map(str.strip, record[width:])):
            message = f"The row has {len(record)} cells and the header {width}. Quote any cell that holds a separator."
            grid.problems.append(problem(message, grid.rows[at]))
            used[at] = False
        elif len(record) == 1 and width > 2 and record[0].strip() and not record[0].startswith("#"):
            grid.problems.append(problem(f"The row has 1 cell and the header {width}.", grid.rows[at], None, record[0]))
            used[at] = False
        body[at] = (record + [""] * width)[:width]
    table = objects(chain.from_iterable(body), len(body) * width).reshape(len(body), width)
    if width:
        _drop_filler(grid, body, table[:, 0], used)
    if not used.all():
        table, grid.rows = table[used], grid.rows[used]
    kept = [at for at, title in enumerate(header) if title or any(table[:, at])]
    grid.header, grid.columns = [header[at] or f"Column {at + 1}" for at in kept], [table[:, at] for at in kept]
    return grid


def _told_apart(header: list[str], headings: list[str]) -> list[str]:
    """A title that recurs under several headings takes its own: Left Hippocampus, Left Amygdala."""
    times = Counter(title for title, _ in set(zip(header, headings, strict=True)) if title)
    return [
        f"{title} {over}".strip() if times[title] > 1 else title for title, over in zip(header, headings, strict=True)
    ]


def _drop_filler(grid: Grid, body: Records, first: Values, used: Mask) -> None:
    """Empty rows, comments, and the header again where files were joined. Their first cell gives them away."""
    title = grid.header[0]
    suspect = where(first, lambda cell: cell.strip("\ufeff \t\xa0") in ("", title) or cell[0] == "#")
    for at in np.flatnonzero(suspect & used):
        record = [cell.strip().lstrip("\ufeff") for cell in body[at]]
        if record == grid.header:
            grid.skipped["repeated header"] += 1
        elif record[0].startswith("# ") and not any(record[1:]):
            grid.skipped["comment"] += 1
        elif any(record):
            continue
        used[at] = False
