"""The headline figures of a study and of a portfolio, which the pages and the reports share."""

import html
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.safestring import SafeString

from apps.accounts.models import User
from apps.findings import reading
from apps.findings.models import Status
from apps.metrics import presenter, runs
from apps.metrics.declarations import ANALYSES, METRICS
from apps.metrics.figures import Figure
from apps.metrics.results import FEW
from apps.studies.access import Access, visible_studies
from apps.studies.models import Study

SEARCHED = ("code", "title", "indication", "therapeutic_area", "sponsor__name", "cro__name")


@dataclass(frozen=True)
class Cell:
    figure: Figure
    #: Whether its flag has been looked into and closed.
    closed: bool

    @property
    def style(self) -> str:
        return "" if self.closed else self.figure.flag

    @property
    def hint(self) -> str:
        figure, target = self.figure, self.figure.target_text
        return f"{figure.title} {figure.endpoint}".strip() + f", target {target}" * bool(target)

    @property
    def notes(self) -> SafeString:
        """The lines beneath its value. A template would spend most of the portfolio's time on them."""
        figure, interval = self.figure, self.figure.interval
        unsigned = "unsigned" * (figure.metric == "charter_open_weeks")
        verdict = f"<b>{figure.verdict[1]}</b>" if figure.flag else "Too few" * (figure.status == FEW)
        lines = (
            html.escape(interval),
            f"n = {figure.n:,}" if interval or figure.subjects else unsigned,
            "Flag closed" if self.closed else verdict,
        )
        return SafeString("<br>".join(filter(None, lines)))


@dataclass(frozen=True)
class Line:
    study: Study
    state: runs.State
    cells: list[Cell | None]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    lines: list[Line]
    headlines: list[Figure]


def filters_in(query: Mapping[str, Any]) -> dict[str, str]:
    given = {name: query.get(name, "").replace("\x00", "").strip() for name in ("q", "partner")}
    return {name: value for name, value in given.items() if value}


def studies_matching(user: User, filters: Mapping[str, str]) -> QuerySet[Study]:
    studies = visible_studies(user)
    if "q" in filters:
        studies = studies.filter(Q(*((f"{field}__icontains", filters["q"]) for field in SEARCHED), _connector=Q.OR))
    if "partner" in filters:
        studies = studies.filter(Q(sponsor__name=filters["partner"]) | Q(cro__name=filters["partner"]))
    return studies


def table(accesses: Collection[Access]) -> Table:
    """A line for each study, with only the columns that one of them fills."""
    states = runs.states([access.study for access in accesses])
    headlines = presenter.figures(accesses, headline=True)
    closed_flags = reading.flags_in(*accesses).filter(status=Status.CLOSED)
    closed = set(closed_flags.values_list("study", "finding__analysis", "finding__metric", "finding__endpoint"))
    cells: dict[tuple[int, str], list[Cell]] = defaultdict(list)
    for f in headlines:
        if f.declared.column and (f.value is not None or f.band):
            is_closed = bool(f.flag) and (f.study_id, f.analysis, f.metric, f.endpoint) in closed
            cells[f.study_id, f.declared.column].append(Cell(f, is_closed))
    filled = {column for _, column in cells}
    columns = list(dict.fromkeys(metric.column for metric in METRICS.values() if metric.column in filled))
    lines = [
        Line(a.study, states[a.study.pk], [_weakest(cells[a.study.pk, column]) for column in columns]) for a in accesses
    ]
    return Table(columns, lines, headlines)


def _weakest(cells: list[Cell]) -> Cell | None:
    return min(cells, key=lambda cell: (cell.closed or not cell.figure.flag, cell.figure.badness), default=None)


def sections(figures: Iterable[Figure]) -> list[tuple[str, str, list[Figure]]]:
    """A study's headline figures, under each analysis's title and endpoint."""
    topics = groupby((f for f in figures if f.headline), lambda figure: (figure.analysis, figure.endpoint))
    return [(ANALYSES[key].title, endpoint, list(own)) for (key, endpoint), own in topics]
