from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.models import AuditEvent, Organization
from apps.accounts.permissions import administered_by, signed_in
from apps.benchmarks import charts, cohorts, forecast, peers, published, sharing
from apps.benchmarks.measures import TIME_TO_SIGN, Measure
from apps.benchmarks.peers import Benchmark
from apps.benchmarks.placing import WIDTH, placings
from apps.benchmarks.portfolio import FILTERS, Portfolio, portfolio_of
from apps.benchmarks.scorecards import scorecards
from apps.benchmarks.slowest import slowest
from apps.jobs.models import Job
from apps.jobs.queue import METRICS
from apps.metrics import runs
from apps.records import cells
from apps.records.downloads import csv_response
from apps.studies.access import visible_studies

PARTNER_COLUMNS, STUDIES_LISTED = 6, 25
TABS = {"scorecards": "Scorecards", "peers": "Peers and papers", "forecast": "Charter forecast"}


@dataclass(frozen=True)
class Viewer:
    """What every page here starts from. Filters narrow the viewer's own studies, and never the peers."""

    request: HttpRequest
    organization: Organization
    everything: Portfolio
    chosen: dict[str, str]

    @property
    def portfolio(self) -> Portfolio:
        return self.everything.narrowed(self.chosen)

    def render(self, template: str, tab: str, **context: Any) -> HttpResponse:
        labels, options = FILTERS | {"partner": self.organization.other_kind.label}, self.everything.options
        filters = []
        for name, label in labels.items():
            chosen = self.chosen.get(name, "")
            others = [option for option in options[name] if cells.fold(option) != cells.fold(chosen)]
            if others or chosen:
                filters.append((name, label, chosen, sorted(filter(None, [*others, chosen]), key=str.casefold)))
        shared = {
            "tabs": TABS,
            "tab": tab,
            "filters": filters,
            "query": urlencode(self.chosen),
            "partner": labels["partner"],
            "count": len(self.portfolio.studies),
            "total": len(self.everything.studies),
            "work": _work(self.request),
            "now": timezone.now(),
        }
        return render(self.request, f"benchmarks/{template}.html", shared | context)


def viewer_page(view: Callable[[Viewer], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(view)
    def opened(request: HttpRequest) -> HttpResponse:
        user = signed_in(request)
        if user.organization is None:
            raise Http404("Benchmarks are for the members of a sponsor or a CRO.")
        chosen = {name: label for name in FILTERS if (label := request.GET.get(name, "").strip()[:100])}
        return view(Viewer(request, user.organization, portfolio_of(user), chosen))

    return opened


def _work(request: HttpRequest) -> dict[str, int]:
    jobs = Job.objects.filter(kind=runs.JOB, study_id__in=visible_studies(signed_in(request)).values("id"))
    if settings.DEMO:  # its history is still to come
        jobs = Job.objects.filter(queue=METRICS)
    waiting = Q(failed_at=None)
    return jobs.aggregate(computing=Count("id", filter=waiting), failed=Count("id", filter=~waiting))


def wait(request: HttpRequest) -> HttpResponse:
    return HttpResponse(status=204) if _work(request)["computing"] else HttpResponseClientRefresh()


@viewer_page
def overview(viewer: Viewer) -> HttpResponse:
    portfolio, kind, show_all = viewer.portfolio, viewer.organization.kind, "all" in viewer.request.GET
    cards = portfolio.derive(scorecards)
    partners = portfolio.derive(_busiest_partners)
    columns = sorted(partners[:PARTNER_COLUMNS])
    of_peers = {b.measure: b for b in peers.benchmarks(viewer.organization) if b.cohort == cohorts.ALL}
    rows = []
    for measure, card in cards.items():
        benchmark, references = of_peers.get(measure), published.references(card)
        has_company = benchmark or len(card.overall.points) >= min(2, len(portfolio.studies))
        if show_all or references or (card.is_headline and has_company):
            summaries = [*(card.partners.get(name) for name in columns), card.overall]
            rows.append({"measure": measure, "cells": summaries, "peers": benchmark, "references": references})
    return viewer.render(
        "scorecards",
        "scorecards",
        answer=portfolio.derive(slowest, kind),
        charts=[portfolio.derive(charts.who_holds, kind), portfolio.derive(charts.trend, TIME_TO_SIGN, False)],
        columns=columns,
        more_partners=len(partners) - len(columns),
        rows=rows,
        more_measures=len(cards) - len(rows),
    )


def _busiest_partners(portfolio: Portfolio) -> list[str]:
    return [name for name, _ in Counter(study.partner for study in portfolio.studies).most_common()]


def _measure(viewer: Viewer) -> Measure | None:
    wanted = TIME_TO_SIGN.query | {
        name: value for name, value in viewer.request.GET.items() if name in TIME_TO_SIGN.query
    }
    return next((measure for measure in viewer.everything.points if measure.query == wanted), None)


def _cohort(viewer: Viewer, offered: list[Benchmark]) -> dict[str, Any]:
    labels = {benchmark.cohort: benchmark.label for benchmark in sorted(offered, key=lambda b: b.cohort)}
    wanted = viewer.request.GET.get("cohort")
    return {"cohorts": labels, "cohort": wanted if wanted in labels else cohorts.ALL}


@viewer_page
def one_measure(viewer: Viewer) -> HttpResponse:
    measure, portfolio = _measure(viewer), viewer.portfolio
    if measure is None or measure not in portfolio.points:
        return viewer.render("measure", "scorecards", measure=measure)
    card = portfolio.derive(scorecards)[measure]
    newest = card.overall.points[-STUDIES_LISTED:][::-1]
    offered = [benchmark for benchmark in peers.benchmarks(viewer.organization) if benchmark.measure == measure]
    choice = _cohort(viewer, offered)
    benchmark = next((b for b in offered if b.cohort == choice["cohort"]), None)
    return viewer.render(
        "measure",
        "scorecards",
        measure=measure,
        card=card,
        summaries=[*card.partners.values(), card.overall],
        told_apart=any(summary.side for summary in card.partners.values()),
        peers=benchmark,
        references=published.references(card),
        charts=[portfolio.derive(charts.studies, measure, benchmark), portfolio.derive(charts.trend, measure)],
        newest=newest,
        has_intervals=any(figure.low is not None for point in newest for figure in point.figures),
        **choice,
    )


@viewer_page
def export(viewer: Viewer) -> HttpResponse:
    rows = (
        (measure.metric, measure.basis, measure.comparison, *row)
        for measure, points in viewer.portfolio.points.items()
        for row in charts.study_rows(points)
    )
    return csv_response("scorecards", ("Metric", "Basis", "Compared as", *charts.STUDY_HEADER), rows)


@viewer_page
def peer_quartiles(viewer: Viewer) -> HttpResponse:
    offered = peers.benchmarks(viewer.organization)
    choice = _cohort(viewer, offered)
    shown = tuple(benchmark for benchmark in offered if benchmark.cohort == choice["cohort"])
    rows = viewer.portfolio.derive(placings, shown)
    cards = viewer.portfolio.derive(scorecards)
    leading = [row for row in rows if row.own and cards[row.peers.measure].is_headline]
    if "all" in viewer.request.GET or not leading:
        leading = rows
    return viewer.render(
        "peers",
        "peers",
        rows=leading,
        more_measures=len(rows) - len(leading),
        width=WIDTH,
        papers=published.PAPERS,
        **choice,
    )


@viewer_page
def charter_forecast(viewer: Viewer) -> HttpResponse:
    portfolio, start, problem = viewer.portfolio, timezone.localdate(), ""
    if typed := viewer.request.GET.get("start", "").strip():
        try:
            start = cells.day(typed)
        except ValueError as error:
            problem = str(error)
    of_peers = tuple(b for b in peers.benchmarks(viewer.organization) if b.measure == TIME_TO_SIGN)
    new = [] if problem else portfolio.derive(forecast.for_new, of_peers)
    waiting = portfolio.derive(forecast.for_open, of_peers)
    return viewer.render(
        "forecast",
        "forecast",
        start=start,
        typed=typed or start.isoformat(),
        problem=problem,
        new=[(each, each.dates(start)) for each in new],
        waiting=[(point, each, each and each.dates(point.study.start)) for point, each in waiting],
        is_cut_short=len(waiting) == forecast.OPEN_LISTED,
        curves=portfolio.derive(charts.signing_curves),
    )


def sharing_choice(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    organization = administered_by(user)
    if (choice := request.POST.get("share")) in ("yes", "no"):
        sharing.set_sharing(actor=user, share=choice == "yes")
        messages.success(request, f"{organization} has opted {'in' if choice == 'yes' else 'out'}.")
        return redirect("benchmark-sharing")
    events = AuditEvent.objects.filter(organization=organization, action__in=sharing.ACTIONS.values())
    page = Paginator(events.select_related("actor"), 20).get_page(request.GET.get("page"))
    return render(request, "benchmarks/sharing.html", {"organization": organization, "page": page})
