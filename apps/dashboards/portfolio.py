"""The portfolio. The database counts across all of a user's studies; only those on the page are loaded."""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.permissions import signed_in
from apps.findings import looks, reading
from apps.findings.models import Flag, Status
from apps.jobs.models import Job
from apps.metrics import runs
from apps.metrics.results import RED
from apps.reports import summaries
from apps.studies.access import open_studies, visible_studies
from apps.studies.models import Study

STUDIES_PER_PAGE = 25
STUDIES_FLAGGED = 5


def portfolio(request: HttpRequest) -> HttpResponse:
    user, filters, made_at = signed_in(request), summaries.filters_in(request.GET), timezone.now()
    if user.organization is None:
        return redirect("site")
    studies = summaries.studies_matching(user, filters)
    work = _owed(studies).aggregate(
        computing=Count("study_id", distinct=True, filter=Q(failed_at=None)),
        failed=Count("study_id", distinct=True, filter=Q(failed_at__isnull=False)),
    )
    page = Paginator(studies.values_list("pk", flat=True), STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    listed = visible_studies(user).filter(pk__in=list(page))
    since = looks.new_since(user)
    context = {
        **work,
        **_attention(reading.flags_across(user, studies), since),
        "since": since,
        "made_at": made_at,
        "filters": filters,
        "partners": list(user.organization.partners.values_list("name", flat=True)),
        "page": page,
        "table": summaries.table(open_studies(user, listed)),
    }
    return render(request, "dashboards/portfolio.html", context)


def _attention(flags: QuerySet[Flag], since: datetime) -> dict[str, Any]:
    """The totals, and the findings of the studies that most need a look: with news, then with unanswered red flags."""
    live, waiting = flags.filter(reading.LIVE), Q(status=Status.OPEN)
    counts = {
        "new": Count("pk", filter=waiting & Q(raised_at__gt=since)),
        "waiting_red": Count("pk", filter=waiting & Q(level=RED)),
        "waiting": Count("pk", filter=waiting),
        "red": Count("pk", filter=Q(level=RED)),
        "live": Count("pk"),
    }
    tallies: list[Any] = list(live.values("study", "blinded").annotate(**counts).order_by("study"))
    tallies.sort(key=lambda row: (not row["new"], -row["waiting_red"], -row["waiting"], -row["red"]))
    leading: dict[int, list[Flag]] = {row["study"]: [] for row in tallies[:STUDIES_FLAGGED]}
    # The same flags as `live` has for these studies, without building its nested query again.
    audiences = (Q(study=row["study"], blinded=row["blinded"]) for row in tallies[:STUDIES_FLAGGED])
    for flag in reading.worst_first(Flag.objects.filter(reading.LIVE, reduce(or_, audiences, Q(pk__in=[])))):
        leading[flag.study_id].append(flag)
    new, unanswered, total = (sum(row[name] for row in tallies) for name in ("new", "waiting", "live"))
    return {
        "flagged": [reading.new_first(own, since) for own in leading.values() if own],
        "flagged_count": len(tallies),
        "new": new,
        "waiting": unanswered,
        "in_hand": total - unanswered,
    }


def _owed(studies: QuerySet[Study]) -> QuerySet[Job]:
    return Job.objects.filter(Exists(studies.filter(pk=OuterRef("study_id"))), kind=runs.JOB)


def wait(request: HttpRequest) -> HttpResponse:
    busy = _owed(visible_studies(signed_in(request))).filter(failed_at=None).exists()
    return HttpResponse(status=204) if busy else HttpResponseClientRefresh()
