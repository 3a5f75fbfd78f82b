"""A user's own studies, with their comparable results as that user may see them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from statistics import fmean
from typing import TypeVar

from django.db.models import Q, QuerySet

from apps.accounts.models import Kind, User
from apps.acquisition.datasets import MODALITIES
from apps.benchmarks import cohorts
from apps.benchmarks.measures import ADJUDICATION, Measure, comparable, measure_of
from apps.benchmarks.memo import Recent, kept_current
from apps.charters.milestones import MILESTONES
from apps.charters.models import Event
from apps.metrics import presenter
from apps.metrics.figures import Figure
from apps.metrics.results import OK
from apps.reads.datasets import ENDPOINTS
from apps.reads.followup import timepoints_per_subject
from apps.reads.presets import PRESETS
from apps.records.cells import fold
from apps.records.store import rows_across
from apps.studies.access import Access, granted_to, open_studies, visible_studies
from apps.studies.models import Study

T = TypeVar("T")
#: By URL parameter. The partner's label depends on who asks.
FILTERS = {
    "partner": "",
    "area": "Therapeutic area",
    "indication": "Indication",
    "phase": "Phase",
    "modality": "Modality",
    "criteria": "Criteria",
}
_recent = Recent(16)


@dataclass(eq=False)
class Entry:
    """A study, and what it can be grouped or filtered by."""

    id: int
    code: str
    partner: str
    #: The charter's agreed start, or failing that the first milestone, or the day on which the study was created.
    start: date
    cohorts: tuple[str, ...]
    is_cancelled: bool = False
    #: Labels by filter.
    labels: dict[str, list[str]] = field(default_factory=dict)


@dataclass(slots=True)
class Point:
    """A study's result on one measure. Several alike endpoints count once, as their mean."""

    study: Entry
    censored: bool
    figures: list[Figure]
    value: float
    #: Double-read timepoints per subject, beside an adjudication rate.
    follow_up: float | None


@dataclass(eq=False)
class Portfolio:
    #: Oldest first, and so are each measure's points.
    studies: list[Entry]
    points: dict[Measure, list[Point]]
    _derived: Recent = field(default_factory=partial(Recent, 64))

    def derive(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, which is kept for as long as the portfolio stands."""
        if not (kept := self._derived.get((compute, *arguments))):
            self._derived.put((compute, *arguments), kept := (compute(self, *arguments),))
        return kept[0]

    @cached_property
    def options(self) -> dict[str, list[str]]:
        """Each filter's labels, in the first spelling met."""
        found: dict[str, dict[str, str]] = {name: {} for name in FILTERS}
        for name, label in dict.fromkeys((n, x) for study in self.studies for n in FILTERS for x in study.labels[n]):
            found[name].setdefault(fold(label), label)
        return {name: sorted(labels.values(), key=str.casefold) for name, labels in found.items()}

    def narrowed(self, chosen: Mapping[str, str]) -> Portfolio:
        return self.derive(_narrow, *sorted(chosen.items())) if chosen else self


def _narrow(portfolio: Portfolio, *chosen: tuple[str, str]) -> Portfolio:
    wanted = [(name, fold(label)) for name, label in chosen]
    studies = [s for s in portfolio.studies if all(label in map(fold, s.labels[name]) for name, label in wanted)]
    kept = set(studies)
    points = {measure: [p for p in own if p.study in kept] for measure, own in portfolio.points.items()}
    return Portfolio(studies, {measure: own for measure, own in points.items() if own})


def portfolio_of(user: User) -> Portfolio:
    """Colleagues share what was read. A study on which their blinding differs has another stamp, and is read again."""
    key = user.organization_id, None if user.all_studies else user.pk
    return kept_current(_recent, key, visible_studies(user), partial(_read, user), _combine, granted=granted_to(user))


def _read(user: User, studies: QuerySet[Study]) -> dict[int, tuple[Entry, dict[Measure, Point]]]:
    accesses = open_studies(user, studies)
    found: dict[int, tuple[Entry, dict[Measure, Point]]] = {pk: (e, {}) for pk, e in _entries(accesses).items()}
    units = Q(metric=ADJUDICATION, by="", basis__in=("subject", "timepoint"))
    figures = presenter.figures(accesses, comparable() | units)
    rates: dict[tuple[int, str], list[Figure]] = defaultdict(list)
    alike: dict[tuple[Measure, bool, int], list[Figure]] = defaultdict(list)
    for f in figures:
        if f.metric == ADJUDICATION:
            rates[f.study_id, f.endpoint].append(f)
        if f.value is not None and f.status == OK and (f.comparison or f.basis == "open"):
            alike[*measure_of(f.analysis, f.metric, f.basis, f.comparison), f.study_id].append(f)
    follow_ups = {(pk, endpoint): timepoints_per_subject(own, endpoint) for (pk, endpoint), own in rates.items()}
    for (measure, censored, pk), own in alike.items():
        follow_up = follow_ups[pk, own[0].endpoint] if measure.metric == ADJUDICATION else None
        entry, points = found[pk]
        points[measure] = Point(entry, censored, own, fmean([f.value or 0 for f in own]), follow_up)
    return found


def _combine(studies: Mapping[int, tuple[Entry, dict[Measure, Point]]], last: Portfolio | None) -> Portfolio:
    oldest_first = sorted(studies.values(), key=lambda part: (part[0].start, part[0].code, part[0].id))
    points: dict[Measure, list[Point]] = defaultdict(list)
    for _, own in oldest_first:
        for measure, point in own.items():
            points[measure].append(point)
    return Portfolio([entry for entry, _ in oldest_first], dict(sorted(points.items(), key=lambda item: item[0].order)))


def _entries(accesses: list[Access]) -> dict[int, Entry]:
    entries = {}
    for access in accesses:
        study, home = access.study, access.user.organization
        partner = (study.sponsor if home and home.kind == Kind.CRO else study.cro).name
        among = cohorts.cohorts_of(study.therapeutic_area, study.phase)
        entry = entries[study.pk] = Entry(study.pk, study.code, partner, study.created_at.date(), among)
        typed = {
            "partner": partner,
            "area": study.therapeutic_area,
            "indication": study.indication,
            "phase": cohorts.standard_phase(study.phase) or study.phase,
        }
        entry.labels = {name: [typed[name]] if typed.get(name) else [] for name in FILTERS}
    milestones = rows_across(accesses, MILESTONES).order_by("-date").values_list("study_id", "event", "date")
    for pk, event, day in sorted(milestones, key=lambda row: row[1] == Event.START):  # the last one read stands
        entries[pk].start = day
        entries[pk].is_cancelled |= event == Event.CANCELLED
    for pk, modality in rows_across(accesses, MODALITIES).values_list("study_id", "modality"):
        entries[pk].labels["modality"].append(modality)
    for pk, preset in rows_across(accesses, ENDPOINTS).values_list("study_id", "preset"):
        if preset in PRESETS:
            entries[pk].labels["criteria"].append(PRESETS[preset].title)
    return entries
