"""CSV bytes to a table of text cells."""

import csv
import io
import re
from dataclasses import dataclass
from operator import itemgetter

import charset_normalizer

from apps.records.cells import fold
from apps.records.datasets import Dataset
from apps.records.problems import Rejected, problem
from apps.records.table import Table

MAX_ROWS = 2_000_000


@dataclass(frozen=True)
class Reading:
    table: Table
    ignored_columns: list[str]


def read(content: bytes, dataset: Dataset) -> Reading:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise Rejected(problem("This is not a text file. Save it as CSV (UTF-8)."))
    reader = csv.reader(io.StringIO(str(decoded), newline=""), strict=True)
    try:
        records = list(reader)
    except csv.Error as error:
        raise Rejected(problem(f"This is not valid CSV: {error}. Check its quotes.", reader.line_num)) from None
    if not 1 < len(records) <= MAX_ROWS + 1:
        raise Rejected(problem(f"The file needs a header row and from 1 to {MAX_ROWS:,} rows of data."))
    header = records[0]
    positions = _positions(header, dataset)
    numbers = [number for number, record in enumerate(records, 1) if len(record) == len(header) and any(record)][1:]
    ragged = [
        problem(f"The row has {len(record)} cells and the header {len(header)}. Quote any cell with a comma.", number)
        for number, record in enumerate(records, 1)
        if len(record) != len(header) and any(record)
    ]
    whole = [records[number - 1] for number in numbers]
    cells = {name: list(map(itemgetter(position), whole)) for name, position in positions.items()}
    ignored = [title for position, title in enumerate(header) if position not in positions.values() and title.strip()]
    return Reading(Table(cells, numbers, ragged), ignored)


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", fold(title))


def _positions(header: list[str], dataset: Dataset) -> dict[str, int]:
    known = {
        _plain(title): name
        for name, column in dataset.columns.items()
        for title in (*dataset.aliases.get(name, ()), column.label, name)
    }
    positions: dict[str, int] = {}
    for position, title in enumerate(header):
        if name := known.get(_plain(title)):
            if name in positions:
                raise Rejected(problem(f"Two columns hold the {name}. Keep one.", 1, name, title))
            positions[name] = position
    if not positions:
        raise Rejected(problem(f"The first row must name the columns: {', '.join(dataset.columns)}.", 1))
    return positions
