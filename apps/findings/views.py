from datetime import timedelta

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.accounts.forms import posted, refusals_on
from apps.accounts.permissions import signed_in
from apps.findings import actions, digest, looks, reading
from apps.findings.forms import ActionForm, LookForm
from apps.findings.models import Flag, Status, Subscription
from apps.metrics import presenter, runs
from apps.metrics.declarations import METRICS
from apps.studies.access import Access, open_studies, study_view, visible_studies

PER_PAGE = 50
FIGURES_SHOWN = 25


def findings(request: HttpRequest) -> HttpResponse:
    return _list(request, reading.flags_across(signed_in(request)), None)


@study_view
def study_findings(request: HttpRequest, access: Access) -> HttpResponse:
    return _list(request, reading.flags_in(access), access)


def _list(request: HttpRequest, flags: QuerySet[Flag], access: Access | None) -> HttpResponse:
    if request.method == "POST":
        return _acknowledge(request, flags)
    user = signed_in(request)
    since = looks.new_since(user, access.study.pk if access else 0)
    views = {
        "": ("Need attention", reading.LIVE),
        "new": ("New", reading.WAITING & Q(raised_at__gt=since)),
        "mine": ("Mine", Q(finding__owner=user) & ~Q(status=Status.CLOSED)),
        "cleared": ("Cleared", Q(level="") & ~Q(status=Status.CLOSED)),
        "closed": ("Closed", Q(status=Status.CLOSED)),
    }
    shown = request.GET["show"] if request.GET.get("show") in views else ""
    counts = flags.aggregate(**{f"n{key}": Count("pk", filter=condition) for key, (_, condition) in views.items()})
    pages = Paginator(reading.worst_first(flags.filter(views[shown][1])), PER_PAGE)
    pages.count = counts[f"n{shown}"]
    page = pages.get_page(request.GET.get("page"))
    context = {
        "access": access,
        "state": access and runs.state(access.study),
        "since": since,
        "views": [(key, label, counts[f"n{key}"]) for key, (label, _) in views.items()],
        "shown": shown,
        "page": page,
        "can_tick": user.may_write and any(flag.status == Status.OPEN for flag in page),
    }
    return render(request, "findings/list.html", context)


def _acknowledge(request: HttpRequest, flags: QuerySet[Flag]) -> HttpResponse:
    user = signed_in(request)
    ticked = [int(key) for key in request.POST.getlist("finding") if key.isdecimal() and len(key) < 19]
    with transaction.atomic():
        chosen = list(flags.filter(finding__in=ticked, status=Status.OPEN).order_by("finding"))
        studies = visible_studies(user).filter(pk__in={flag.study_id for flag in chosen})
        accesses = {access.study.pk: access for access in open_studies(user, studies)}
        for flag in chosen:
            actions.act(access=accesses[flag.study_id], finding_id=flag.finding_id, status=Status.ACKNOWLEDGED)
    if chosen:
        messages.success(request, f"Acknowledged {len(chosen)} finding{'s' * (len(chosen) > 1)}.")
    else:
        messages.warning(request, "Tick the open findings that you want to acknowledge.")
    return redirect(request.get_full_path())


@study_view
def finding(request: HttpRequest, access: Access, finding_id: int) -> HttpResponse:
    flag = reading.flag_of(access, finding_id)
    found = flag.finding
    form = ActionForm(posted(request), access, found)
    if form.is_valid():
        with refusals_on(form):
            actions.act(access=access, finding_id=finding_id, **form.changes())
            messages.success(request, "Saved.")
            return redirect(found)
    own = Q(run__analysis=found.analysis, metric=found.metric, endpoint=found.endpoint)
    figures = sorted(presenter.figures(access, own, ~Q(flag="")), key=lambda figure: figure.badness)
    context = {
        "access": access,
        "state": runs.state(access.study),
        "flag": flag,
        "finding": found,
        "metric": METRICS.get(found.metric),
        "figures": figures[:FIGURES_SHOWN],
        "more": len(figures[FIGURES_SHOWN:]),
        "steps": reading.steps_in(access).filter(finding=found).reverse(),
        "form": form,
    }
    return render(request, "findings/finding.html", context)


@require_POST
def looked(request: HttpRequest) -> HttpResponse:
    return _note_look(request, 0)


@study_view
def study_looked(request: HttpRequest, access: Access) -> HttpResponse:
    return _note_look(request, access.study.pk)


def _note_look(request: HttpRequest, study_id: int) -> HttpResponse:
    form = LookForm(posted(request))
    if not form.is_valid():
        return HttpResponse(status=400)
    looks.note_look(signed_in(request), study_id, form.cleaned_data["at"])
    return HttpResponse(status=204)


def weekly_digest(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    subscription = Subscription.objects.filter(user=user)
    if request.method == "POST":
        if request.POST.get("digest") == "on":
            Subscription.objects.get_or_create(user=user)
        else:
            subscription.delete()
        return redirect("digest")
    subject, body = digest.compose(user, timezone.now() - timedelta(weeks=1))
    context = {"subscribed": subscription.exists(), "can_send": digest.can_send(), "subject": subject, "body": body}
    return render(request, "findings/digest.html", context)
