from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.forms import posted, refusals_on
from apps.findings.actions import require_voice
from apps.metrics import presenter, runs
from apps.metrics.declarations import ANALYSES, Analysis
from apps.records import store
from apps.records.datasets import DATASETS
from apps.reports import changes, content, cuts, recomputing, summaries, trail
from apps.reports.forms import CutForm, SignatureForm
from apps.reports.models import Cut, Outcome
from apps.studies.access import Access, study_view

DIFFERENCES_SHOWN = 25
BATCHES_SHOWN = 20


@study_view
def reports(request: HttpRequest, access: Access) -> HttpResponse:
    form = CutForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(cuts.take(access=access, **form.cleaned_data))
    listed = Paginator(cuts.cuts_in(access).prefetch_related("signatures"), 50).get_page(request.GET.get("page"))
    context = {"access": access, "state": runs.state(access.study), "form": form, "page": listed}
    return render(request, "reports/index.html", context)


@study_view
def cut(request: HttpRequest, access: Access, cut_id: int) -> HttpResponse:
    frozen = cuts.cut_of(access, cut_id)
    report = content.of_study(access, frozen, content.HEADLINES)
    written = set(store.batches_for(access).filter(version__lte=frozen.version).values_list("dataset", flat=True))
    topics = _topics(access, frozen, {figure.analysis for figure in report.figures})
    topic = topics.get(request.GET.get("topic", "")) or next(iter(topics.values()), None)
    context = {
        "access": access,
        "cut": frozen,
        "report": report,
        "sections": summaries.sections(report.figures),
        "topics": topics.values(),
        "topic": topic,
        "charts": topic.drawn(access, frozen.runs) if topic else [],
        "datasets": [dataset for name, dataset in DATASETS.items() if name in written],
        "recomputation": frozen.recomputations.select_related("user").first(),
    }
    return render(request, "reports/cut.html", context)


def _topics(access: Access, frozen: Cut, with_headlines: set[str]) -> dict[str, Analysis]:
    """The analyses with charts, of which the cut has a result that this user may see."""
    charted = {key: analysis for key, analysis in ANALYSES.items() if analysis.has_charts_for(access)}
    others = presenter.figures(access, runs=frozen.runs, by="", run__analysis__in=set(charted) - with_headlines)
    shown = with_headlines | {figure.analysis for figure in others}
    return {key: analysis for key, analysis in charted.items() if key in shown}


@study_view
def recompute(request: HttpRequest, access: Access, cut_id: int) -> HttpResponse:
    """A POST asks for it, and the cut's page polls with GET until it ends."""
    frozen = cuts.cut_of(access, cut_id)
    if request.method == "POST":
        recomputing.request(access=access, cut=frozen)
        return redirect(frozen)
    busy = frozen.recomputations.filter(outcome=Outcome.WAITING).exists()
    return HttpResponse(status=204) if busy else HttpResponseClientRefresh()


@study_view
def sign(request: HttpRequest, access: Access, cut_id: int) -> HttpResponse:
    frozen = cuts.cut_of(access, cut_id)
    require_voice(access)
    form = SignatureForm(request)
    if form.is_valid():
        with refusals_on(form):
            cuts.sign(access=access, cut=frozen, meaning=form.cleaned_data["meaning"])
            messages.success(request, "Your signature is recorded.")
            return redirect(frozen)
    return render(request, "reports/sign.html", {"access": access, "cut": frozen, "form": form})


@study_view
def cut_changes(request: HttpRequest, access: Access, cut_id: int) -> HttpResponse:
    frozen, other_id = cuts.cut_of(access, cut_id), request.GET.get("to", "")
    others = {str(other.pk): other for other in cuts.cuts_in(access).exclude(pk=cut_id)}
    earlier, later = changes.in_order(access, frozen, other_id)
    shown = None if "all" in request.GET else DIFFERENCES_SHOWN
    topics = [
        (found, found.differences[:shown], [trail.entry(access, batch) for batch in found.batches[-BATCHES_SHOWN:]])
        for found in changes.between(access, earlier, later)
    ]
    context = {
        "access": access,
        "state": None if later else runs.state(access.study),
        "cut": frozen,
        "others": others,
        "other_id": other_id,
        "earlier": earlier,
        "later": later,
        "topics": topics,
    }
    return render(request, "reports/changes.html", context)


@study_view
def audit_trail(request: HttpRequest, access: Access) -> HttpResponse:
    kind = request.GET["kind"] if request.GET.get("kind") in trail.KINDS else ""
    page = Paginator(trail.index(access, kind), 100).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "kinds": trail.KINDS,
        "kind": kind,
        "page": page,
        "entries": trail.entries(access, page),
    }
    return render(request, "reports/trail.html", context)
