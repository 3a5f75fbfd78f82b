"""A user's own studies, placed on their peers' quartiles."""

from dataclasses import dataclass

from apps.benchmarks.peers import Benchmark
from apps.benchmarks.portfolio import Portfolio
from apps.benchmarks.scorecards import Summary

#: The drawing's width, and its margin on either side.
WIDTH, MARGIN = 220, 8


@dataclass(frozen=True)
class Placing:
    peers: Benchmark
    own: Summary | None
    #: How many of the user's studies lie below the peers' middle half, in it and above it.
    counts: tuple[int, int, int] | None
    #: Positions in the drawing: of the middle half, its median, and the studies, with whether each is censored.
    box: tuple[int, int] | None
    middle: int | None
    dots: list[tuple[int, bool]]


def placings(portfolio: Portfolio, benchmarks: tuple[Benchmark, ...]) -> list[Placing]:
    return [_place(portfolio, benchmark) for benchmark in benchmarks]


def _place(portfolio: Portfolio, peers: Benchmark) -> Placing:
    points = [point for point in portfolio.points.get(peers.measure, []) if peers.cohort in point.study.cohorts]
    median, half = peers.quartiles[1], peers.middle_half
    floor, ceiling = peers.measure.declared.unit.bounds
    ends = [min(max(end, floor), ceiling) for end in half or ()]
    values = [point.value for point in points] + [at for at in (median, *ends) if at is not None]
    least, span = min(values, default=0), max(values, default=0) - min(values, default=0)

    def x(value: float) -> int:
        return round(MARGIN + (WIDTH - 2 * MARGIN) * (value - least) / span) if span else WIDTH // 2

    counts = box = None
    if half:
        low, high = half
        # A charter that is still open has no place yet, unless it is already past the middle half.
        settled = [point.value for point in points if not point.censored or point.value >= high]
        below, above = sum(value < low for value in settled), sum(value >= high for value in settled)
        counts, box = (below, len(settled) - below - above, above), (x(ends[0]), x(ends[1]) - x(ends[0]))
    dots = sorted({(x(point.value) // 2 * 2, point.censored) for point in points})
    own = Summary(peers.measure, points) if points else None
    return Placing(peers, own, counts if points else None, box, None if median is None else x(median), dots)
