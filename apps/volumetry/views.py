from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.metrics import runs
from apps.metrics.presenter import as_rows
from apps.studies.access import Access, study_view
from apps.volumetry import (
    charts,
    enrichment_charts,
    enrichment_tables,
    plan_tables,
    planner,
    subgroup_tables,
    tables,
    verdict,
)
from apps.volumetry.forms import PlanForm
from apps.volumetry.shown import COHORT, REPRODUCIBILITY, Endpoint, Enrichment, Shown, by_any, endpoints

Context = dict[str, Any]
Listed = dict[str, list[Endpoint]]
Content = Callable[[HttpRequest, Access, Endpoint, Listed], Context]

#: Each page's URL name and title, and whether it is for the unblinded only.
PAGES = {
    "volumetry": ("Reproducibility", False),
    "volumetry-tests": ("Groups and tests", False),
    "enrichment": ("Enrichment", True),
    "trial-planner": ("Trial planner", True),
}


def has_tab(access: Access) -> bool:
    """A study with reads and no volumes has no use for it."""
    return "volumes" in access.study.dataset_versions or "reads" not in access.study.dataset_versions


def _page(name: str) -> Callable[[Content], Callable[..., Any]]:
    """A volumetry page, from a function that gives its content for the chosen endpoint."""
    title, is_blinded = PAGES[name]

    def decorate(content: Content) -> Callable[..., Any]:
        @study_view
        @wraps(content)
        def view(request: HttpRequest, access: Access) -> HttpResponse:
            if is_blinded:
                access.require_unblinded()
            context: Context = {"access": access, "state": runs.state(access.study), "title": title, "page": name}
            context["pages"] = {key: label for key, (label, hidden) in PAGES.items() if access.unblinded or not hidden}
            if listed := endpoints(access):
                everything = [endpoint for sides in listed.values() for endpoint in sides]
                chosen = next((e for e in everything if e.key == request.GET.get("endpoint")), everything[0])
                same_side = [next((e for e in sides if e.side == chosen.side), sides[0]) for sides in listed.values()]
                context |= {"endpoint": chosen, "series": same_side, "sides": listed[chosen.series]}
                context |= content(request, access, chosen, listed)
            return render(request, f"volumetry/{content.__name__}.html", context)

        return view

    return decorate


@_page("volumetry")
def reproducibility(request: HttpRequest, access: Access, endpoint: Endpoint, listed: Listed) -> Context:
    lead, total, failures = listed[endpoint.series][0], endpoint.on("total"), ("field_strength", "reason")
    wanted = by_any(("diagnosis", "gap", *failures))
    loaded = {one: Shown(access, one, REPRODUCIBILITY, wanted) for one in {endpoint, lead, total}}
    shown, cohort = loaded[endpoint], Shown(access, total, COHORT)
    return {
        "lead": lead,
        "fitness": verdict.of(loaded[lead]),
        "oddities": [f for m in ("identical_repeats", "gross_asymmetries") for f in loaded[total].all(m) if f.value],
        "odd_scans": as_rows(loaded[total].detail("odd_scans")),
        "limits": charts.limits(shown),
        "in_context": tables.in_context(shown),
        "comparisons": [(tables.comparison(shown, basis), charts.of_pairs(shown, basis)) for basis in shown.bases],
        "beside_the_papers": tables.beside_the_papers(shown),
        "cohort": tables.cohort(cohort),
        "scanners": tables.scanners(cohort),
        "failures": tables.failures(loaded[total], failures),
    }


@_page("volumetry-tests")
def tests(request: HttpRequest, access: Access, endpoint: Endpoint, listed: Listed) -> Context:
    by = request.GET["by"] if request.GET.get("by") in subgroup_tables.BREAKDOWNS else "diagnosis"
    wanted = Q(group="") | Q(metric__in=subgroup_tables.OF_GROUPS)
    shown = Shown(access, endpoint, REPRODUCIBILITY, by_any((by, "shared_with")), wanted)
    others = dict.fromkeys(figure.group for figure in shown.all("method_difference_p", by="shared_with"))
    rivals = [
        Shown(access, Endpoint(method, endpoint.structure, endpoint.side), REPRODUCIBILITY, Q(by="shared_with"))
        for method in others
    ]
    failed = Shown(access, endpoint.on("total"), REPRODUCIBILITY, by_any((by,)), Q(metric="failure_rate"))
    groups = (subgroup_tables.groups(shown, basis, by) for basis in shown.bases)
    return {
        "by": by,
        "breakdowns": subgroup_tables.BREAKDOWNS,
        "groups": [table for table in groups if table.rows],
        "across": subgroup_tables.across_groups(shown, by),
        "failures": tables.failures(failed, (by,)) if failed.all("failure_rate", by=by) else None,
        "whole_study": [
            subgroup_tables.whole_study(shown),
            subgroup_tables.between_bases(shown),
            *subgroup_tables.side_by_side(shown, rivals),
        ]
        * bool(shown.bases),
    }


@_page("enrichment")
def enrichment(request: HttpRequest, access: Access, endpoint: Endpoint, listed: Listed) -> Context:
    shown = Enrichment(access, endpoint, enrichment_charts.CHARTED)
    wholes = [figure for figure in shown.all("effect_size") if figure.value is not None]
    return {
        "setup": shown.setup,
        "missing": shown.missing,
        "effects": enrichment_tables.effects(shown, wholes),
        "effect_charts": [enrichment_charts.effect_size(shown, whole) for whole in wholes],
        "conversion": enrichment_tables.conversion(shown),
        "conversion_charts": [enrichment_charts.roc(shown), enrichment_charts.auc_under_noise(shown)],
        "slopes": [*shown.all("age_slope"), *shown.all("icv_slope")],
    }


@_page("trial-planner")
def trial_planner(request: HttpRequest, access: Access, endpoint: Endpoint, listed: Listed) -> Context:
    shown = planner.results(access, endpoint)
    context: Context = {"missing": shown.missing}
    if not (measures := planner.measures(shown)):
        return context
    context["form"] = form = PlanForm(request.GET, measures)
    if not form.is_valid():
        return context
    plan = planner.plan(shown, form.inputs)
    plotted = {"cost": "Cost", "per_arm": "Subjects per arm", "screened": "To screen", "months": "Duration (months)"}
    return context | {
        "plan": plan,
        "cards": plan_tables.cards(plan),
        "sentences": plan_tables.sentences(plan),
        "comparison": plan_tables.comparison(plan),
        "charts": [enrichment_charts.of_plan(plan, quantity, title) for quantity, title in plotted.items()],
    }
