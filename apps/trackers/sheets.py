"""From a tracker's sheets to what they say about each study."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from apps.acquisition.datasets import AMENDMENTS
from apps.charters.models import Event
from apps.imports import containers, notation
from apps.imports.grids import Grid, Page, each
from apps.records.problems import Problem, Rejected, problem
from apps.records.sheet import Values
from apps.trackers import titles
from apps.trackers.titles import CODE

MAX_STUDIES = 200
STUDIES = "studies"
_NOT_YET = re.compile(r"n/?a|tb[dca]|pending|none|not applicable|[-–—?]*", re.IGNORECASE)


class Line(NamedTuple):
    """Cells by meaning, and where each came from."""

    sheet: str
    row: int
    cells: dict[str, str]
    titles: dict[str, str]

    def problem(self, message: str, name: str | None = None) -> Problem:
        column = self.titles.get(name or "", name)
        place = f"Sheet “{self.sheet}”: " if self.sheet else ""
        return problem(place + message, self.row, column, self.cells.get(name or ""))


@dataclass
class Entry:
    """One study. If only a sheet of amendments names it, `line` is the first of those, with only the code."""

    line: Line
    milestones: list[Line] = field(default_factory=list)
    amendments: list[Line] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def code(self) -> str:
        return self.line.cells[CODE]


@dataclass
class Sheet:
    name: str
    kind: str
    grid: Grid
    #: By title, "" where it is not used.
    meanings: dict[str, str]

    def account(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.kind, "rows": len(self.grid.rows), "meanings": self.meanings}


def open_sheets(name: str, content: bytes, mapping: dict[str, Any], partner_kind: str) -> list[Sheet]:
    readers: dict[str, Callable[[str], str]] = {
        STUDIES: partial(titles.of_study, partner_kind=partner_kind),
        AMENDMENTS.name: titles.of_amendment,
    }
    pages = [page for page in containers.open_file(name, content).sheets if not page.hidden]
    sheets = [_open(page, readers, mapping) for page in pages]
    return sorted((sheet for sheet in sheets if sheet.grid.header), key=lambda sheet: sheet.kind != STUDIES)


def _open(page: Page, readers: dict[str, Callable[[str], str]], mapping: dict[str, Any]) -> Sheet:
    grid = page.grid(lambda title: any(read(title) for read in readers.values()))
    has_events = any(_is_event(readers[STUDIES](title)) for title in grid.header)
    is_amendments = re.search("amend|deviation", page.name, re.IGNORECASE) or "technical" in map(
        titles.of_amendment, grid.header
    )
    kind = AMENDMENTS.name if is_amendments and not has_events else STUDIES
    chosen = mapping.get(kind, {})
    return Sheet(page.name, kind, grid, {title: chosen.get(title, readers[kind](title)) for title in grid.header})


def _is_event(meaning: str) -> bool:
    return meaning.partition(":")[0] in Event.values


def entries(sheets: list[Sheet], date_order: str) -> tuple[list[Entry], list[Problem]]:
    """The studies, and the problems that belong to none. Raises `notation.Ambiguous` or `Rejected`."""
    used = [sheet for sheet in sheets if CODE in sheet.meanings.values()]
    if not used:
        raise Rejected(problem("No column holds the study code. Choose it below, or title it “Study code”."))
    columns = [_columns(sheet) for sheet in used]
    dated = [(own, name) for own in columns for name in own if _is_event(name) or name == "date"]
    for (own, name), settled in zip(dated, notation.dates([own[name] for own, name in dated], date_order), strict=True):
        own[name] = settled
    found: dict[str, Entry] = {}
    problems = []
    for sheet, own in zip(used, columns, strict=True):
        by_meaning = {meaning: title for title, meaning in sheet.meanings.items()}
        problems += [Line(sheet.name, bad.row or 0, {}, {}).problem(bad.message) for bad in sheet.grid.problems]
        for at, row in enumerate(sheet.grid.rows.tolist()):
            line = Line(sheet.name, row, {name: cell for name in own if (cell := own[name][at])}, by_meaning)
            if _is_heading(line):
                continue
            if CODE in line.cells:
                _take(found, line, sheet.kind)
            elif line.cells:
                problems.append(line.problem("Give the study code.", CODE))
            if len(found) > MAX_STUDIES:
                raise Rejected(problem(f"The tracker has more than {MAX_STUDIES} studies. Split it."))
    if not found:
        raise Rejected(*problems or [problem("The tracker has no rows under its header.")])
    return list(found.values()), problems


def _is_heading(line: Line) -> bool:
    """A row such as "Closed studies": one cell, under the codes, that doesn't look like a code."""
    return set(line.cells) == {CODE} and not re.fullmatch(r"\S*\d\S*", line.cells[CODE])


def _columns(sheet: Sheet) -> dict[str, Values]:
    columns = {}
    for at, title in enumerate(sheet.grid.header):
        meaning = sheet.meanings[title]
        if meaning in columns:
            line = Line(sheet.name, sheet.grid.header_row or 0, {}, {})
            raise Rejected(line.problem("An earlier column means the same. Leave one of them out.", title))
        if meaning:
            columns[meaning] = each(sheet.grid.columns[at], str.strip if meaning == CODE else _tidy)
    return columns


def _tidy(cell: str) -> str:
    return "" if _NOT_YET.fullmatch(cell.strip()) else cell.strip()


def _take(found: dict[str, Entry], line: Line, kind: str) -> None:
    code = line.cells[CODE]
    if kind != STUDIES:
        entry = found.setdefault(code.lower(), Entry(line._replace(cells={CODE: code})))
        entry.amendments.append(line._replace(cells={k: v for k, v in line.cells.items() if k != CODE}))
    elif earlier := found.get(code.lower()):
        earlier.problems.append(line.problem(f"Row {earlier.line.row} has the same code. Keep one.", CODE))
    else:
        found[code.lower()] = Entry(line, [_milestone(line, name) for name in line.cells if _is_event(name)])


def _milestone(line: Line, meaning: str) -> Line:
    event, _, version = meaning.partition(":")
    cells = {"event": event, "version": version, "date": line.cells[meaning]}
    return line._replace(cells=cells, titles=dict.fromkeys(cells, line.titles[meaning]))
