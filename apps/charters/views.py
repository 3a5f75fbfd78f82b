import datetime
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.charters import charts
from apps.charters.milestones import FIRST_VERSION, MILESTONES, describe, version_number
from apps.charters.models import Event
from apps.metrics import presenter, runs
from apps.records import store
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.problems import Rejected
from apps.records.table import Table
from apps.studies.access import Access, study_view

_ORDER = list(Event.values)


@dataclass(frozen=True)
class Step:
    """A milestone on the timeline: recorded, or waiting for its date."""

    event: str
    version: str = ""
    date: datetime.date | None = None
    note: str = ""
    id: int | None = None

    @property
    def label(self) -> str:
        return describe(self.event, self.version)


@study_view
def charter(request: HttpRequest, access: Access) -> HttpResponse:
    typed: dict[str, Any] = {name: request.POST.get(name, "") for name in ("event", "version", "date")}
    errors = []
    if request.method == "POST":
        try:
            ingest(Write(access, MILESTONES, Table.of([typed])))
        except Rejected as rejected:
            errors = [found.message for found in rejected.problems]
        else:
            messages.success(request, "Saved the milestone.")
            return redirect("charter", access.study.pk)
    state = runs.state(access.study)
    rows = store.rows_for(access, MILESTONES).values("event", "version", "date", "note", "id")
    recorded = sorted((Step(**row) for row in rows), key=lambda step: (step.date, _ORDER.index(step.event)))
    figures = presenter.figures(access, run__analysis="charter")
    so_far = {figure.metric for figure in figures if figure.basis == "open"}
    if so_far:
        so_far.add("charter_weeks")
    shown = [figure for figure in figures if figure.basis or figure.metric not in so_far]
    context = {
        "access": access,
        "state": state,
        "recorded": recorded,
        "waiting": _waiting(recorded) if access.can_edit else [],
        "unsigned": bool(so_far),
        "typed": typed,
        "errors": errors,
        "cards": [figure for figure in shown if figure.metric.endswith("_weeks")],
        "others": [figure for figure in shown if not figure.metric.endswith("_weeks")],
        "charts": charts.all_charts(access),
    }
    return render(request, "charters/charter.html", context)


def _waiting(recorded: list[Step]) -> list[Step]:
    """The steps that could come next, each with the version that it would have."""
    versions = {event: {step.version for step in recorded if step.event == event} for event in _ORDER}
    steps = [Step(event) for event in (Event.PROTOCOL, Event.START) if not versions[event]]
    if FIRST_VERSION not in versions[Event.SIGNED]:
        drafts = [step.version for step in recorded if step.event == Event.SENT]
        if drafts and drafts[-1] not in versions[Event.RETURNED]:
            steps.append(Step(Event.RETURNED, drafts[-1]))
        else:
            major, minor = max(filter(None, map(version_number, drafts)), default=(0, len(drafts)))
            steps.append(Step(Event.SENT, f"{major}.{minor + 1}"))
        steps.append(Step(Event.SIGNED, FIRST_VERSION))
    later = (Event.FIRST_PATIENT, Event.FIRST_READ, Event.LOG_REVIEWED, Event.LOCK)
    return steps + [Step(event) for event in later if not versions[event]]
