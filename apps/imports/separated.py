"""CSV, TSV and Excel's Unicode text."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import charset_normalizer

from apps.imports import grids, limits
from apps.imports.grids import File, Grid, Knows, Page, Records
from apps.records.downloads import inert

SEPARATORS = ",;\t|"
_LONGEST_ROW = 2**20
_NOT_TEXT = "This is not a text file, nor another kind that the portal reads. Save it as CSV (UTF-8) or xlsx."


def decode(content: bytes) -> str:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise limits.refusal(_NOT_TEXT)
    return str(decoded)


def open_text(content: bytes) -> File:
    start = content[:_LONGEST_ROW]
    if bytes(4) in start or (len(content) > _LONGEST_ROW and b"\n" not in start and b"\r" not in start):
        raise limits.refusal(_NOT_TEXT)
    limits.check_shape(max(content.count(b"\n"), content.count(b"\r")) - grids.HEAD, 1)
    return File("delimited", "Delimited text", [Page("", partial(_grid, content))])


def _grid(content: bytes, knows: Knows) -> Grid:
    text = decode(content)
    head = text[: 2**18]
    if "\0" in head:
        raise limits.refusal(_NOT_TEXT)
    separator = max([s for s in SEPARATORS if s in head] or ", ", key=partial(_fit, head, knows))
    limits.check_cells(text.count(separator))
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # a quarter of StringIO's memory
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    records: Records = []
    try:
        records.extend(_sharing_cells(reader))
    except csv.Error as error:
        advice = "Check the quotes in this row, and that the file is complete."
        raise limits.refusal(f"This is not valid CSV: {error}. {advice}", len(records) + 1) from None
    if len(records) > 2 and text[-1] not in "\r\n" and _is_cut(records):
        raise limits.refusal(
            "The file ends in the middle of a row, so it seems cut short. Send it again.", len(records)
        )
    grid = grids.from_records(records, knows)
    grid.point_is_decimal = separator not in ";\t"
    if "'" in text:
        grid.columns = [grids.each(grid.columns[at], _unguarded) for at in range(len(grid.header))]
    return grid


def _sharing_cells(records: Iterable[list[str]]) -> Iterator[list[str]]:
    """Keep one copy of each distinct cell, since a transfer repeats most of them. Every later pass is quicker."""
    share = {"": ""}.setdefault
    return (list(map(share, record, record)) for record in records)


def _fit(head: str, knows: Knows, separator: str) -> tuple[int, int, int]:
    """The right separator gives known titles, and rows as wide as the header."""
    records: Records = []
    with suppress(csv.Error):
        records.extend(islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), grids.HEAD))
    if not records:
        return 0, 0, 0
    start, known = grids.find_header(records, knows)
    width = len(records[start])
    return known, Counter(map(len, records))[width] if width > 1 else 0, width


def _is_cut(records: Records) -> bool:
    """Whether the last row is shorter than all those just above it."""
    above = [len(record) for record in records[-20:-1] if len(record) > 1]
    last = records[-1]
    return bool(above) and len(last) < min(above) and any(map(str.strip, last)) and not last[0].startswith("#")


def _unguarded(cell: str) -> str:
    """Drop the apostrophe that exports put before text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell
