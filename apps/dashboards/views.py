"""The portfolio, a study's overview, and the forms that create and describe a study."""

from collections import defaultdict
from itertools import groupby

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.forms import posted, refusals_on
from apps.accounts.permissions import signed_in
from apps.acquisition.datasets import modalities, set_modalities
from apps.dashboards.forms import StudyForm
from apps.metrics import presenter, runs
from apps.metrics.declarations import ANALYSES, METRICS
from apps.metrics.figures import SEVERITY, Figure, attention
from apps.studies import details
from apps.studies.access import Access, open_studies, study_view, visible_studies

LEADING = Q(headline=True) | ~Q(flag="")
STUDIES_PER_PAGE = 50
STUDIES_FLAGGED = 8


def portfolio(request: HttpRequest) -> HttpResponse:
    user, search = signed_in(request), request.GET.get("q", "").replace("\x00", "").strip()
    if user.organization is None:
        return redirect("site")
    studies = visible_studies(user)
    if search:
        fields = ("code", "title", "indication", "sponsor__name", "cro__name")
        studies = studies.filter(Q(*((f"{field}__icontains", search) for field in fields), _connector=Q.OR))
    accesses = open_studies(user, studies)
    states = runs.states([access.study for access in accesses])
    by_study: dict[int, list[Figure]] = defaultdict(list)
    for figure in presenter.figures(accesses, LEADING):
        by_study[figure.study_id].append(figure)
    flagged = [(access.study, found) for access in accesses if (found := attention(by_study[access.study.pk]))]
    flagged.sort(key=lambda entry: SEVERITY[entry[1][0].flag])
    columns = list(dict.fromkeys(metric.column for metric in METRICS.values() if metric.column))
    page = Paginator(accesses, STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "search": search,
        "flagged": flagged if "all" in request.GET else flagged[:STUDIES_FLAGGED],
        "flagged_count": len(flagged),
        "computing": sum(state.status == runs.COMPUTING for state in states.values()),
        "failed": sum(state.status == runs.FAILED for state in states.values()),
        "has_partners": user.organization.partners.exists(),
        "columns": columns,
        "page": page,
        "rows": [(a, states[a.study.pk], [_weakest(by_study[a.study.pk], column) for column in columns]) for a in page],
    }
    return render(request, "dashboards/portfolio.html", context)


def _weakest(figures: list[Figure], column: str) -> Figure | None:
    shown = (f for f in figures if f.headline and f.declared.column == column and (f.value is not None or f.band))
    return min(shown, key=lambda figure: figure.badness, default=None)


def portfolio_wait(request: HttpRequest) -> HttpResponse:
    states = runs.states(list(visible_studies(signed_in(request)).only("dataset_versions")))
    busy = any(state.status == runs.COMPUTING for state in states.values())
    return HttpResponse(status=204) if busy else HttpResponseClientRefresh()


@study_view
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    figures = presenter.figures(access, LEADING)
    headlines = (figure for figure in figures if figure.headline)
    sections = [
        (ANALYSES[key].title, endpoint, list(own))
        for (key, endpoint), own in groupby(headlines, lambda f: (f.analysis, f.endpoint))
    ]
    context = {
        "access": access,
        "state": state,
        "attention": attention(figures),
        "judged": any(figure.verdict[0] == "good" for figure in figures),
        "sections": sections,
        "steps": _next_steps(access),
    }
    return render(request, "dashboards/overview.html", context)


def _next_steps(access: Access) -> list[tuple[str, str]]:
    if not access.can_edit:
        return []
    study, has = access.study.pk, access.study.dataset_versions
    steps = []
    if "milestones" not in has:
        steps.append(("Enter the charter's milestones", reverse("charter", args=[study])))
    if "endpoints" not in has:
        steps.append(
            (
                "Add an endpoint",
                reverse("record-add", args=[study, "endpoints"]) + f"?next={access.study.get_absolute_url()}",
            )
        )
    elif "reads" not in has and access.unblinded:
        steps.append(("Upload the reads", reverse("imports", args=[study])))
    return steps


def new_study(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    organization = details.creator_organization(user)
    form = StudyForm(posted(request), organization)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            names = form.cleaned_data.pop("modalities")
            access = details.create_study(actor=user, **form.cleaned_data)
            set_modalities(access, names)
            return redirect(access.study)
    lead = f"{organization} will manage it. Its {organization.other_kind.label} sees it blinded."
    return render(
        request, "form_page.html", {"form": form, "title": "New study", "lead": lead, "submit": "Create study"}
    )


@study_view
def edit_study(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_editor()
    initial = {name: getattr(access.study, name) for name in details.DETAILS}
    form = StudyForm(posted(request), initial={**initial, "modalities": ", ".join(modalities(access))})
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            set_modalities(access, form.cleaned_data.pop("modalities"))
            details.change_study(access=access, **form.cleaned_data)
            messages.success(request, "Saved the study's details.")
            return redirect(access.study)
    return render(
        request, "form_page.html", {"access": access, "form": form, "title": "Study details", "submit": "Save"}
    )
