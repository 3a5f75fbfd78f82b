from collections.abc import Sequence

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
    figures = presenter.figures(access, run__analysis="exams")
    found = {(f.metric, f.basis, f.by, f.group): f for f in figures}
    effects = exam_charts.effects(access, figures)
    waiting = presenter.detail(access, "waiting_exams")

    def table(by: str, columns: Sequence[tuple[str, str]]) -> list[tuple[str, list[Figure | None]]]:
        worst_first = sorted(
            (f for f in figures if (f.metric, f.basis, f.by) == (*columns[0], by)), key=lambda f: f.badness
        )
        return [(f.group, [found.get((*column, by, f.group)) for column in columns]) for f in worst_first]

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
        "modalities": table("modality", [*kinds, *causes]),
        "sites": table("site", [(QUALITY_ISSUE_RATE.key, NOT_METHOD), *kinds, (TURNAROUNDS[0].key, "")]),
        "steps": [
            (metric, *(found.get((metric.key, basis, "", "")) for basis in ("", "p90", "open", "oldest")))
            for metric in TURNAROUNDS
        ],
        "waiting": list(zip(*(waiting[name] for name in WAITING_COLUMNS), strict=True)) if waiting else [],
    }
    return render(request, "acquisition/exam_quality.html", context)
