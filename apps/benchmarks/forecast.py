"""When a charter will probably be signed, from how long others took."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from apps.benchmarks.measures import TIME_TO_SIGN, quartiles
from apps.benchmarks.peers import Benchmark
from apps.benchmarks.portfolio import Point, Portfolio
from apps.benchmarks.scorecards import Summary, scorecards
from apps.stats.kaplan_meier import Quartiles

FEWEST_CHARTERS = 3
OPEN_LISTED = 25
SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Forecast:
    basis: str
    n: str
    #: Weeks from the start by which a quarter, half and three quarters are signed.
    weeks: Quartiles

    def dates(self, start: date) -> list[tuple[date, float] | None]:
        return [None if w is None else (start + timedelta(math.ceil(round(7 * w, 6))), w) for w in self.weeks]


def from_history(history: Summary, waited: float | None = None) -> Forecast | None:
    """For a charter that has waited, only those that took longer still count: that is the conditional curve."""
    longer = [point for point in history.points if waited is None or point.value > waited]
    weeks = quartiles(TIME_TO_SIGN, [point.value for point in longer], [point.censored for point in longer])
    if len(longer) < FEWEST_CHARTERS or weeks[1] is None:
        return None
    return Forecast(history.name, str(len(longer)), weeks)


def from_peers(peers: Benchmark, waited: float = 0) -> Forecast | None:
    """From straight lines through the published quartiles alone. On the curve itself, a user could move a start
    date day by day, and read off every peer's time."""
    known = [(weeks, share) for weeks, share in zip(peers.quartiles, SHARES, strict=True) if weeks is not None]
    times, shares = zip((0.0, 0.0), *known, strict=True)
    so_far = float(np.interp(waited, times, shares)) if waited else 0
    wanted = (so_far + share * (1 - so_far) for share in SHARES)
    first, median, third = (float(np.interp(at, shares, times)) if at <= shares[-1] else None for at in wanted)
    return None if median is None else Forecast(f"Peers: {peers.label.lower()}", peers.n, (first, median, third))


def for_new(portfolio: Portfolio, peers: tuple[Benchmark, ...]) -> list[Forecast]:
    """The whole portfolio's first, then each partner's, then each cohort of peers'."""
    card = portfolio.derive(scorecards).get(TIME_TO_SIGN)
    own = [card.overall, *(card.partners.values() if len(card.partners) > 1 else ())] if card else []
    return [forecast for forecast in (*map(from_history, own), *map(from_peers, peers)) if forecast]


def for_open(portfolio: Portfolio, peers: Sequence[Benchmark]) -> list[tuple[Point, Forecast | None]]:
    """The longest open charters, each from the closest history that has enough charters which took longer."""
    card = portfolio.derive(scorecards).get(TIME_TO_SIGN)
    if card is None:
        return []
    waiting = [point for point in card.overall.points if point.censored and not point.study.is_cancelled]
    return [
        (
            point,
            from_history(card.partners[point.study.partner], point.value)
            or from_history(card.overall, point.value)
            or (from_peers(peers[0], point.value) if peers else None),
        )
        for point in sorted(waiting, key=lambda point: -point.value)[:OPEN_LISTED]
    ]
