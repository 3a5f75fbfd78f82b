from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from apps.metrics import presenter, runs
from apps.metrics.declarations import ANALYSES
from apps.metrics.figures import PUBLIC, public_row
from apps.metrics.targets import flag_rule
from apps.records.downloads import csv_response
from apps.studies.access import Access, study_view


@study_view
def results(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    wanted = {label: request.GET[label] for label in ("metric", "endpoint") if request.GET.get(label)}
    # Breakdowns can run to tens of thousands of rows, so they are listed one metric at a time.
    chosen = presenter.select(access, wanted if "metric" in wanted else {**wanted, "by": ""})
    metrics, endpoints = presenter.offered(access)
    context = {
        "access": access,
        "state": state,
        "wanted": wanted,
        "metrics": metrics,
        "endpoints": endpoints,
        "page": Paginator(chosen, 100).get_page(request.GET.get("page")),
    }
    return render(request, "metrics/results.html", context)


@study_view
def results_csv(request: HttpRequest, access: Access) -> HttpResponse:
    chosen = presenter.select(access, {label: value for label, value in request.GET.items() if value})
    return csv_response(f"{access.study.code} results", PUBLIC, map(public_row, chosen))


@study_view
def wait(request: HttpRequest, access: Access) -> HttpResponse:
    """Polled by a page that says "computing", which reloads when that ends."""
    busy = runs.state(access.study).status == runs.COMPUTING
    return HttpResponse(status=204) if busy else HttpResponseClientRefresh()


def methods(request: HttpRequest) -> HttpResponse:
    sections, described = [], set()
    for analysis in ANALYSES.values():
        own = [metric for metric in analysis.metrics if metric.key not in described]
        described |= {metric.key for metric in own}
        entries = [(m, "None" if m.target is None else m.unit.text(m.target), flag_rule(m)) for m in own]
        sections.append((analysis, entries))
    return render(request, "metrics/methods.html", {"sections": sections})
