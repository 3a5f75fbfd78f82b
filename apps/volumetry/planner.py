"""A trial's size, cost and duration at each cut-off, from stored effect sizes and the user's prices (after Yu 2014)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Q

from apps.metrics.figures import Figure
from apps.metrics.results import OK
from apps.stats.sample_size import per_arm
from apps.studies.access import Access
from apps.volumetry import bases
from apps.volumetry.shown import Endpoint, Enrichment

_USED = ("effect_size", "enrichment_cutoff", "pass_rate", "eligibility_change", "eligibility_loss")


@dataclass(frozen=True)
class Inputs:
    measure: str
    percentile: int
    slowing_pct: float
    power_pct: float
    alpha_pct: float
    dropout_pct: float
    other_failures_pct: float
    screening_cost: float
    volumetry_cost: float
    yearly_cost: float
    screened_per_month: float


@dataclass(frozen=True)
class Size:
    """A trial of two equal arms, for one effect size."""

    per_arm: int
    randomized: int
    scanned: int
    screened: int
    screen_failures: int
    cost: float
    months: float


@dataclass(frozen=True)
class Rescan:
    """What a second scan of every scanned candidate would do."""

    basis: str
    change_rate: float
    changed: int | None
    loss_rate: float | None


@dataclass(frozen=True)
class Design:
    #: None for the unenriched trial.
    percentile: int | None
    cutoff: float | None
    pass_rate: float | None
    effect_size: float | None
    n: int
    status: str
    #: At the estimates, and the ends of each quantity's 95% range. `largest` is None if that includes no decline.
    size: Size | None
    smallest: Size | None
    largest: Size | None
    rescans: list[Rescan]

    def estimate(self, quantity: str) -> tuple[Any, ...]:
        return tuple(size and getattr(size, quantity) for size in (self.size, self.smallest, self.largest))


@dataclass(frozen=True)
class Plan:
    endpoint: str
    inputs: Inputs
    outcome_month: float
    unenriched: Design
    chosen: Design | None
    #: Of the designs with subjects enough behind them, the unenriched one included.
    cheapest: Design | None
    designs: list[Design]


def results(access: Access, endpoint: Endpoint) -> Enrichment:
    access.require_unblinded()
    return Enrichment(access, endpoint, Q(metric__in=_USED))


def measures(shown: Enrichment) -> list[str]:
    """Those that a trial can be planned on, with the one that needs the fewest subjects first."""
    usable = [figure for figure in shown.all("effect_size") if figure.value is not None]
    return [figure.basis for figure in sorted(usable, key=lambda f: (f.status != OK, -abs(f.value or 0)))]


def plan(shown: Enrichment, inputs: Inputs) -> Plan:
    whole, outcome_month = shown.all("effect_size", inputs.measure)[0], shown.setup["outcome_month"]
    planner = _Planner(shown, inputs, outcome_month, math.copysign(1, whole.value or 1))
    unenriched = planner.design(whole)
    designs = [planner.design(figure) for figure in shown.all("effect_size", inputs.measure, "percentile")]
    costs = [
        (design.size.cost, design) for design in (unenriched, *designs[::-1]) if design.size and design.status == OK
    ]
    return Plan(
        endpoint=shown.endpoint.key,
        inputs=inputs,
        outcome_month=outcome_month,
        unenriched=unenriched,
        chosen=next((design for design in designs if design.percentile == inputs.percentile), None),
        cheapest=min(costs, key=lambda pair: pair[0], default=(0, None))[1],
        designs=designs,
    )


@dataclass(frozen=True)
class _Planner:
    shown: Enrichment
    inputs: Inputs
    outcome_month: float
    #: The sign of the target subjects' change. A cut-off that reverses it leaves no decline to slow.
    decline: float

    def design(self, effect: Figure) -> Design:
        def at_cutoff(metric: str, basis: str = "") -> float | None:
            return self.shown.value(metric, basis, effect.by, effect.group)

        admitted = self.shown.get("pass_rate", "", effect.by, effect.group)
        passing, most, fewest = (admitted.value, admitted.high, admitted.low) if admitted else (1.0, 1.0, 1.0)
        strong, weak = (effect.high, effect.low) if self.decline > 0 else (effect.low, effect.high)
        sized = partial(self._size, is_enriched=bool(effect.by))
        size = sized(effect.value, passing)
        smallest = _jointly(size, sized(strong, passing), sized(effect.value, most), -1)
        largest = _jointly(size, sized(weak, passing), sized(effect.value, fewest), 1)
        rescans = [
            Rescan(basis, rate, round(rate * size.scanned) if size else None, at_cutoff("eligibility_loss", basis))
            for basis in (bases.RETEST, bases.FIELD)
            if (rate := at_cutoff("eligibility_change", basis)) is not None
        ]
        percentile, cutoff = int(effect.group) if effect.by else None, at_cutoff("enrichment_cutoff")
        return Design(
            percentile, cutoff, passing, effect.value, effect.n, effect.status, size, smallest, largest, rescans
        )

    def _size(self, effect: float | None, passing: float | None, is_enriched: bool) -> Size | None:
        given = self.inputs
        shares = (given.slowing_pct / 100, given.power_pct / 100, given.alpha_pct / 100)
        if not (effect and passing and effect * self.decline > 0 and (completers := per_arm(effect, *shares))):
            return None
        arm = _enough(completers, 1 - given.dropout_pct / 100)
        eligible = _enough(2 * arm, passing)
        screened, scanned = _enough(eligible, 1 - given.other_failures_pct / 100), eligible * is_enriched
        treatment = 2 * arm * given.yearly_cost * self.outcome_month / 12
        cost = screened * given.screening_cost + scanned * given.volumetry_cost + treatment
        months = screened / given.screened_per_month + self.outcome_month
        return Size(arm, 2 * arm, scanned, screened, screened - 2 * arm, cost, months)


def _jointly(size: Size | None, by_effect: Size | None, by_rate: Size | None, direction: int) -> Size | None:
    """One end of each quantity's 95% range, from the sizes at that end of the effect size's and the pass rate's.

    Both at their ends would overstate it, so the two margins add in quadrature on the log scale (MOVER).
    """
    if not (size and by_effect and by_rate):
        return None

    def end(value: float, *ends: float) -> Any:
        if not all((value, *ends)):
            return max(ends) if direction > 0 else min(ends)
        joint = value * math.exp(direction * math.hypot(*(math.log(one / value) for one in ends)))
        return round(joint) if isinstance(value, int) else joint

    return Size(**{name: end(value, vars(by_effect)[name], vars(by_rate)[name]) for name, value in vars(size).items()})


def _enough(wanted: int, share: float) -> int:
    """How many it takes for that share of them to make `wanted`."""
    return math.ceil(round(wanted / share, 6))
