"""Flags from exact tests that, together, keep an endpoint's false alarms within a stated rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from apps.metrics.results import AMBER, RED, Result
from apps.reads.cases import Mask, groups
from apps.stats import exact
from apps.stats.estimate import Floats, Ints

#: Each test's share of the false alarms, which Bonferroni's rule divides again among those tested.
BUDGET = {
    "endorsement_rate": 0.015,
    "disagreement_index": 0.015,
    "direction_rate": 0.008,
    "direction_drift": 0.004,
    "endorsement_drift": 0.004,
    "adjudicator_preference": 0.004,
}
FALSE_ALARMS = 0.05
#: A test that is never red.
EARLIER_PROGRESSION = 0.02
#: Amber allows this many times as many.
AMBER_FACTOR = 3
#: The endorsement of a reader whom the tests ought to find.
WEAK = 0.3


def enough_adjudications(readers: int) -> int:
    """About how many it takes to flag a weak reader's endorsement four times in five."""
    spread = -special.ndtri(BUDGET["endorsement_rate"] / readers) / 2 + special.ndtri(0.8) * math.sqrt(
        WEAK * (1 - WEAK)
    )
    return round((spread / (0.5 - WEAK)) ** 2 + 1 / (0.5 - WEAK))


def flag(result: Result, p: float, tested: int, *, may_be_red: bool = True) -> None:
    level = BUDGET[result.metric] / tested
    result.flag = RED if p <= level and may_be_red else AMBER if p <= AMBER_FACTOR * level else ""
    note_p(result, p)


def note_p(result: Result, p: float) -> None:
    if result.value is not None:
        result.method += f"; exact p = {p:.2g}"  # the blinded get nothing after the first semicolon


@dataclass(frozen=True)
class Votes:
    """Yes-or-no outcomes, at most one for each reader of a subject, so that a reader's are independent."""

    subject: Ints
    reader: Ints
    yes: Mask
    #: Of a yes, were the readers alike.
    chance: Floats
    day: NDArray[np.datetime64]

    def take(self, which: Mask) -> "Votes":
        return Votes(self.subject[which], self.reader[which], self.yes[which], self.chance[which], self.day[which])

    def tally(self, readers: int) -> tuple[Ints, Ints, Floats]:
        """Each reader's yeses, votes and mean chance."""
        n = np.bincount(self.reader, minlength=readers)
        chance = np.bincount(self.reader, self.chance, readers) / np.maximum(n, 1)
        return np.bincount(self.reader[self.yes], minlength=readers), n, chance

    def halves(self) -> tuple["Votes", "Votes"]:
        """The dated votes after each reader's median read date, and the rest."""
        dated = self.take(~np.isnat(self.day))
        days, later = dated.day.astype(np.intp), np.zeros(len(dated.day), dtype=bool)
        for own in groups(dated.reader):
            middle = np.median(days[own])
            later[own] = days[own] > middle if days[own].max() > middle else days[own] == middle
        return dated.take(later), dated.take(~later)


def unbalanced(votes: Votes, readers: int) -> Floats:
    return exact.two_sided(*votes.tally(readers))


def drifting(votes: Votes, readers: int) -> Floats:
    later, earlier = (half.tally(readers)[:2] for half in votes.halves())
    return np.minimum(2 * np.minimum(exact.fisher_greater(*later, *earlier), exact.fisher_greater(*earlier, *later)), 1)


def step_down(test: Callable[[Votes, int], Floats], votes: Votes, readers: int, level: float) -> Floats:
    """Each reader's p-value, where others are tested again without the subjects of one who stands out.

    Otherwise the partners of a reader who calls high would all seem to call low.
    """
    p, settled = test(votes, readers), np.zeros(readers, dtype=bool)
    while (least := p[~settled].min(initial=1)) <= level:
        settled |= p <= least * (1 + 1e-9)
        votes = votes.take(~np.isin(votes.subject, votes.subject[settled[votes.reader]]))
        p = np.where(settled, p, np.maximum(test(votes, readers), p))
    return p
