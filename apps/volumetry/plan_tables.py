"""A trial plan in words and as a table."""

from collections.abc import Callable

from django.contrib.humanize.templatetags.humanize import ordinal

from apps.metrics.results import FEW
from apps.metrics.units import RATE
from apps.volumetry import bases
from apps.volumetry.planner import Design, Plan
from apps.volumetry.tables import NOTHING, Heading, Table
from apps.volumetry.units import STANDARD_DEVIATIONS

_QUANTITIES = {
    "per_arm": "Subjects per arm",
    "screened": "To screen",
    "screen_failures": "Screen failures",
    "cost": "Cost",
    "months": "Duration, months",
}
_RESCANS = {bases.RETEST: "on the same scanner", bases.FIELD: "at the other field strength"}


def _amount(value: float) -> str:
    return f"{value / 1e6:,.1f} M" if value >= 1e6 else f"{value:,.0f}"


def _range(design: Design, quantity: str) -> str:
    _, low, high = design.estimate(quantity)
    return "" if low == high else f"{_amount(low)} {'or more' if high is None else f'to {_amount(high)}'}"


def _with_range(design: Design, quantity: str) -> str:
    value, ends = design.estimate(quantity)[0], _range(design, quantity)
    return NOTHING if value is None else _amount(value) + f" ({ends})" * bool(ends)


def _name(design: Design) -> str:
    return "No cut-off" if design.percentile is None else f"{ordinal(design.percentile)} percentile"


def cards(plan: Plan) -> list[tuple[str, str, str, str]]:
    """The chosen design's main quantities, each with its range and how it compares with the unenriched trial's."""
    if not (plan.chosen and plan.chosen.size):
        return []
    found = []
    for quantity in ("per_arm", "screen_failures", "cost", "months"):
        value, usual = (design.estimate(quantity)[0] for design in (plan.chosen, plan.unenriched))
        change = f"{value / usual - 1:+z.0%} ".replace("-", "−") if usual and quantity != "screen_failures" else ""
        versus = "" if usual is None else f"{change}against {_amount(usual)} unenriched"
        found.append((_QUANTITIES[quantity], _amount(value), _range(plan.chosen, quantity), versus))
    return found


def sentences(plan: Plan) -> list[str]:
    chosen, cheapest, said = plan.chosen, plan.cheapest, []
    if chosen and not chosen.size:
        said.append(f"At the {_name(chosen)}, too few subjects pass, or they don't decline, so no trial can be sized.")
    elif chosen and chosen.status == FEW:
        said.append(f"Only {chosen.n} subjects stand behind the {_name(chosen)}: too few to plan on.")
    if cheapest and cheapest.percentile and cheapest.size:
        said.append(
            f"The cheapest cut-off is the {_name(cheapest)}, at {_amount(cheapest.size.cost)}. It was picked from "
            "fifty on this cohort, so expect it to save somewhat less in another."
        )
    elif cheapest and plan.designs:
        said.append("At these prices, no cut-off makes the trial cheaper.")
    for rescan in chosen.rescans if chosen and chosen.size else ():
        lost = "" if rescan.loss_rate is None else f", and {RATE.text(rescan.loss_rate)} of those admitted would fail"
        said.append(
            f"On a rescan {_RESCANS[rescan.basis]}, about {rescan.changed:,} of the candidates scanned "
            f"({RATE.text(rescan.change_rate)}) would change eligibility{lost}."
        )
    return said


def comparison(plan: Plan) -> Table:
    named = {"Unenriched": plan.unenriched, "Chosen": plan.chosen, "Cheapest": plan.cheapest if plan.designs else None}
    designs = {name: design for name, design in named.items() if design}
    note = (
        f"Two equal arms, followed for {plan.outcome_month:g} months. "
        "The ranges are 95% intervals, for sampling error in the effect size and in the share who pass."
    )
    table = Table("Side by side", [Heading(name, _name(design)) for name, design in designs.items()], note)

    def add(label: str, metric: str, cell: Callable[[Design], str]) -> None:
        table.add(label, metric, [cell(design) for design in designs.values()])

    add("Cut-off, mm³", "enrichment_cutoff", lambda d: "" if d.cutoff is None else f"{d.cutoff:,.0f}")
    add("Pass the cut-off", "pass_rate", lambda d: NOTHING if d.pass_rate is None else RATE.text(d.pass_rate))
    add(
        "Effect size",
        "effect_size",
        lambda d: NOTHING if d.effect_size is None else f"{STANDARD_DEVIATIONS.text(d.effect_size)} (n = {d.n:,})",
    )
    for quantity, label in _QUANTITIES.items():
        table.add(label, "", [_with_range(design, quantity) for design in designs.values()])
    return table
