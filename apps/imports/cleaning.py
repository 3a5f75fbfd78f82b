"""Brings a draft's codes, dates and numbers into the spelling that its dataset parses."""

import re
from datetime import date, timedelta
from functools import partial

import numpy as np

from apps.imports import grids, headers, notation
from apps.imports.drafts import Draft, filled
from apps.records import cells
from apps.records.problems import counted

_SUMMARY = re.compile(r"(?:(?:.+ |sub)?(?:totals?|average)|sum|(?:mean|median)(?: ?[(±].*)?):?", re.IGNORECASE)
#: These could be a subject's initials or name, unless they close the table beside a total or a mean.
_SPREAD = re.compile(r"(?:sd|std|min|max|count|n):?", re.IGNORECASE)
_SERIAL = re.compile(r"([2-6]\d{4})(\.\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)


def skip_summaries(draft: Draft) -> None:
    """A total or a mean, under the table or a part of it, is no subject."""
    if "subject" not in draft.cells:
        return
    subjects = draft.cells["subject"]
    summary = grids.where(subjects, lambda cell: _SUMMARY.fullmatch(cell.strip()[:100]))
    end = len(subjects)
    while end and (summary[end - 1] or _SPREAD.fullmatch(subjects[end - 1].strip())):
        end -= 1
    summary[end:] = summary[end:].any()
    if not summary.all():
        draft.skip(summary, "total or mean")


def apply_codes(draft: Draft) -> None:
    shape = draft.shape
    for name in draft.cells:
        if not (shape and shape.scope and name == shape.into):
            draft.recode(name)
    if shape and shape.finish:
        shape.finish(draft)
    for name, column in draft.dataset.columns.items():
        if name not in draft.cells:
            continue
        # In other text, NA may be someone's initials or North America.
        if not column.required and (column.kind != "text" or name in draft.dataset.key):
            draft.cells[name] = grids.each(draft.cells[name], filled)
        if usual := headers.CODES.get((draft.dataset.name, name)):
            draft.cells[name] = grids.each(draft.cells[name], partial(_usual, usual))
        if column.kind in ("choice", "boolean"):
            draft.check_codes(name, column.label, column.parse, list(column.choices) or ["yes", "no"])


def _usual(codes: dict[str, str], cell: str) -> str:
    return codes.get(grids.plain(cell), cell)


def settle_dates(draft: Draft, is_workbook: bool) -> None:
    names = [name for name in draft.cells if draft.dataset.columns[name].kind == "date"]
    for name in names:
        values = draft.cells[name]
        if is_workbook:
            values = notation.unswapped(grids.each(values, _from_serial), draft.mapping.get("swapped", ""))
        vague = grids.where(values, cells.is_partial_day)
        if vague.any() and not draft.dataset.columns[name].required:
            label = draft.dataset.columns[name].label.lower()
            example = values[vague][0]
            rows = counted(vague.sum(), "row")
            draft.notes.append(f"The {label} is left empty in {rows} where it is partial: {example}.")
            values = np.where(vague, "", values)
        draft.cells[name] = values
    order = draft.mapping.get("date_order") or _order_in_titles([draft.columns.get(name, "") for name in names])
    draft.cells.update(zip(names, notation.dates([draft.cells[name] for name in names], order), strict=True))


def _from_serial(cell: str) -> str:
    """A workbook's date that lost its format."""
    found = _SERIAL.fullmatch(cell)
    return (_SERIAL_ZERO + timedelta(int(found[1]))).isoformat() if found else cell


def _order_in_titles(titles: list[str]) -> str:
    """As in “Scan date (dd/mm/yyyy)”, if every date's title says the same."""
    said = {
        "dmy" if re.search(r"dd\Wmm", t, re.I) else "mdy" if re.search(r"\(mm\Wdd", t, re.I) else "" for t in titles
    }
    return said.pop() if len(said) == 1 else ""


def settle_numbers(draft: Draft) -> None:
    chosen = {name: slice(None) for name in draft.cells if draft.dataset.columns[name].kind == "number"} | draft.numeric
    columns = [draft.cells[name][where] for name, where in chosen.items()]
    settled = notation.numbers(columns, draft.mapping.get("decimal", ""), draft.grid.point_is_decimal)
    for (name, where), before, after in zip(chosen.items(), columns, settled, strict=True):
        if after is not before:
            draft.cells[name] = draft.cells[name].copy()
            draft.cells[name][where] = after
