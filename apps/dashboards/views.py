"""A study's overview, and the forms that create and describe a study."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from apps.accounts.forms import posted, refusals_on
from apps.accounts.permissions import signed_in
from apps.acquisition.datasets import modalities, set_modalities
from apps.dashboards.forms import StudyForm
from apps.findings import looks, reading
from apps.findings.models import Status
from apps.imports import skipped
from apps.metrics import presenter, runs
from apps.reports import summaries
from apps.studies import details
from apps.studies.access import Access, open_study, study_view
from apps.trackers.copying import copy_settings

FINDINGS_SHOWN = 6


@study_view
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    made_at, state = timezone.now(), runs.state(access.study)
    figures, since = presenter.figures(access, headline=True), looks.new_since(access.user, access.study.pk)
    flags = list(reading.worst_first(reading.flags_in(access).exclude(level="")))
    live = reading.new_first([flag for flag in flags if flag.status != Status.CLOSED], since)
    context = {
        "access": access,
        "state": state,
        "since": since,
        "made_at": made_at,
        "flags": live[:FINDINGS_SHOWN],
        "live": len(live),
        "new": sum(flag.is_new(since) for flag in live),
        "closed": len(flags) - len(live),
        "judged": any(figure.verdict[0] == "good" for figure in figures),
        "sections": summaries.sections(figures),
        "skipped": skipped.waiting(access).count(),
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
    if "endpoints" not in has and "volumes" not in has:
        steps.append(
            (
                "Add an endpoint",
                reverse("record-add", args=[study, "endpoints"]) + f"?next={access.study.get_absolute_url()}",
            )
        )
        if access.unblinded:
            steps.append(("Upload a file", reverse("imports", args=[study])))
    elif "endpoints" in has and "reads" not in has and access.unblinded:
        steps.append(("Upload the reads", reverse("imports", args=[study])))
    return steps


def new_study(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    organization = details.creator_organization(user)
    form = StudyForm(posted(request), user)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            names, model = form.cleaned_data.pop("modalities"), form.cleaned_data.pop("model")
            access = details.create_study(actor=user, **form.cleaned_data)
            set_modalities(access, names)
            if model:
                copy_settings(open_study(user, model.pk), access)
            return redirect(access.study)
    lead = f"{organization} will manage it. The other party sees it blinded."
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
