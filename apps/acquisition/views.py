from collections.abc import Sequence

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.acquisition import charts, exam_charts
from apps.acquisition.datasets import AMENDMENTS, EXAMS
from apps.acquisition.exam_metrics import (
    METHOD_ISSUE_RATE,
    NOT_METHOD,
    QUALITY_ISSUE_RATE,
    SITE_ISSUE_RATE,
    TURNAROUNDS,
)
from apps.acquisition.quality import KINDS
from apps.acquisition.turnaround import WAITING_COLUMNS
from apps.metrics import presenter, runs
from apps.metrics.figures import Figure, attention
from apps.records import store
from apps.studies.access import Access, study_view

SITES_LISTED = 15
Line = tuple[str, list[Figure | None]]


@study_view
def amendments(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    figures = presenter.figures(access, run__analysis="amendments")
    context = {
        "access": access,
        "state": state,
        "cards": [figure for figure in figures if figure.by != "quarter"],
        "charts": charts.all_charts(access),
        "log": store.rows_for(access, AMENDMENTS).order_by("-date", "modality", "reference")[:100],
    }
    return render(request, "acquisition/amendments.html", context)


@study_view
def exam_quality(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    figures = presenter.figures(access, exam_charts.CHARTED | ~Q(flag=""), run__analysis="exams")
    sites = [f.group for f in sorted((f for f in figures if f.basis == NOT_METHOD), key=lambda f: f.badness)]
    weakest = presenter.figures(access, run__analysis="exams", by="site", group__in=sites[:SITES_LISTED])
    found = {(f.metric, f.basis, f.by, f.group): f for f in (*figures, *weakest)}
    effects = exam_charts.effects(access, figures)
    waiting = presenter.detail(access, "waiting_exams")

    def table(by: str, groups: Sequence[str], columns: Sequence[tuple[str, str]]) -> list[Line]:
        return [(group, [found.get((*column, by, group)) for column in columns]) for group in groups]

    modalities = sorted((f for f in figures if (f.metric, f.by) == (KINDS[0].key, "modality")), key=lambda f: f.badness)

    kinds, causes = ([(metric.key, "") for metric in pair] for pair in (KINDS, (METHOD_ISSUE_RATE, SITE_ISSUE_RATE)))
    context = {
        "access": access,
        "state": state,
        "can_add": EXAMS.writable(access),
        "failed": found.get((QUALITY_ISSUE_RATE.key, "", "", "")),
        "attention": attention(figures),
        "cards": [card for column in (*kinds, *causes) if (card := found.get((*column, "", "")))],
        "trend": exam_charts.trend(figures, effects),
        "charts": [exam_charts.funnel(figures, presenter.detail(access, "site_limits")), exam_charts.causes(figures)],
        "effects": effects,
        "modalities": table("modality", [f.group for f in modalities], [*kinds, *causes]),
        "sites": table(
            "site", sites[:SITES_LISTED], [(QUALITY_ISSUE_RATE.key, NOT_METHOD), *kinds, (TURNAROUNDS[0].key, "")]
        ),
        "site_count": len(sites),
        "steps": [
            (metric, *(found.get((metric.key, basis, "", "")) for basis in ("", "p90", "open", "oldest")))
            for metric in TURNAROUNDS
        ],
        "waiting": list(zip(*(waiting[name] for name in WAITING_COLUMNS), strict=True)) if waiting else [],
    }
    return render(request, "acquisition/exam_quality.html", context)
