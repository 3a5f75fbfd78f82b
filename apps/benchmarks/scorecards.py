"""How a user's partners compare on one measure, and whether the data can tell them apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import TypeVar

import numpy as np

from apps.benchmarks.measures import CHARTER_TIMES, Measure, quartiles
from apps.benchmarks.portfolio import Point, Portfolio
from apps.metrics.units import COUNT
from apps.stats import gehan
from apps.stats.kaplan_meier import Quartiles

K = TypeVar("K", str, int)
LEVEL = 0.05


@dataclass(eq=False)
class Summary:
    """Some studies' results on one measure."""

    measure: Measure
    points: Sequence[Point]
    name: str = ""
    #: 1 if it is surely higher than the other partners together, −1 if surely lower, else 0.
    side: int = 0

    @cached_property
    def quartiles(self) -> Quartiles:
        return quartiles(self.measure, [p.value for p in self.points], [p.censored for p in self.points])

    @property
    def median(self) -> float | None:
        return self.quartiles[1]

    @cached_property
    def at_least(self) -> float:
        """The median or, where over half are still unsigned, the longest wait so far, which the median will pass."""
        return max(point.value for point in self.points) if self.median is None else self.median

    @cached_property
    def unsigned(self) -> int:
        return sum(point.censored for point in self.points)

    @cached_property
    def mean(self) -> float | None:
        """Only of a count, whose median is mostly 0 and hides the difference."""
        return fmean(point.value for point in self.points) if self.measure.declared.unit is COUNT else None

    @cached_property
    def follow_up(self) -> float | None:
        known = [point.follow_up for point in self.points if point.follow_up]
        return median(known) if known else None

    @cached_property
    def decimals(self) -> int | None:
        """Rates that were rounded for a blinded user have no tenths of a percent to show."""
        is_coarse = self.measure.declared.unit.factor == 100 and any(p.figures[0].rounded for p in self.points)
        return 0 if is_coarse else 1 if self.mean is not None and self.at_least % 1 else None

    @property
    def text(self) -> str:
        words = self.measure.declared.unit.text(self.at_least, self.decimals)
        return f"over {words}" if self.median is None else words

    @property
    def middle_half(self) -> str:
        unit, (first, _, third) = self.measure.declared.unit, self.quartiles
        if first is None or len(self.points) < 3:
            return ""
        start = unit.number(first, self.decimals)
        return f"from {start}{unit.suffix}" if third is None else f"{start} to {unit.text(third, self.decimals)}"

    @property
    def verdict(self) -> tuple[str, str]:
        """A style, and the words that go beside its colour."""
        if not self.side:
            return "", ""
        metric, is_higher = self.measure.declared, self.side > 0
        style = "none" if not metric.good else "good" if is_higher == (metric.good == "high") else "amber"
        is_time = metric.unit.name in ("weeks", "days")
        return style, (("Faster", "Slower") if is_time else ("Lower", "Higher"))[is_higher]


def grouped(measure: Measure, points: Sequence[Point], key: Callable[[Point], K]) -> dict[K, Summary]:
    groups: dict[K, list[Point]] = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return {name: Summary(measure, groups[name], str(name)) for name in sorted(groups)}


def by_year(summary: Summary) -> dict[int, Summary]:
    return grouped(summary.measure, summary.points, lambda point: point.study.start.year)


@dataclass(eq=False)
class Scorecard:
    measure: Measure
    overall: Summary
    #: In the order of their names, which is no ranking.
    partners: dict[str, Summary]

    @cached_property
    def is_headline(self) -> bool:
        return self.measure in CHARTER_TIMES or any(f.headline for p in self.overall.points for f in p.figures)

    def others(self, partner: str) -> Summary:
        return Summary(self.measure, [point for point in self.overall.points if point.study.partner != partner])


def sides(points: Sequence[Point], partners: Sequence[str], level: float) -> list[int]:
    """Whether each partner's studies rank surely above the rest of `points` (1), surely below (−1), or neither."""
    scores = gehan.scores([point.value for point in points], [point.censored for point in points])
    names = np.array([point.study.partner for point in points])
    masks = [names == partner for partner in partners]
    return [int(np.sign(scores[own].sum())) * (gehan.p_value(scores, own) < level) for own in masks]


def scorecards(portfolio: Portfolio) -> dict[Measure, Scorecard]:
    cards = {}
    for measure, points in portfolio.points.items():
        partners = grouped(measure, points, lambda point: point.study.partner)
        tests = len(partners) if len(partners) > 2 else 1
        for summary, side in zip(partners.values(), sides(points, list(partners), LEVEL / tests), strict=True):
            summary.side = side
        cards[measure] = Scorecard(measure, Summary(measure, points, "All your studies"), partners)
    return cards
