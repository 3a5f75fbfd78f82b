import time
from collections.abc import Callable
from dataclasses import dataclass

from bench.memory import peak_megabytes

HEADER = "| Work | Time | Against | Ratio | Target | Peak memory |\n|---|--:|---|--:|---|--:|"


@dataclass(frozen=True)
class Row:
    """Our time for some work, beside a peer's or a floor's for the same work in the same run."""

    work: str
    ours: float
    against: str
    theirs: float
    #: With a peer, the least speed-up wanted. With a floor, the most that we may take, as a multiple of it.
    target: float | None = None
    is_floor: bool = False

    def __str__(self) -> str:
        ratio = self.ours / self.theirs if self.is_floor else self.theirs / self.ours
        words = f"{ratio:,.1f}× its time" if self.is_floor else f"{ratio:,.1f}× as fast"
        target = ""
        if self.target:
            met = ratio <= self.target if self.is_floor else ratio >= self.target
            target = f"{'≤' if self.is_floor else '≥'} {self.target:g}×: {'met' if met else '**missed**'}"
        return line(self.work, span(self.ours), self.against, words, target, f"{peak_megabytes():,.0f} MB")


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(title: str, first: str, *numeric: str) -> str:
    return f"\n### {title}\n\n{line(first, *numeric)}\n|---|{'--:|' * len(numeric)}"


def span(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 10 else f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"


def times(ratio: float, most: float | None = None) -> str:
    return f"**{ratio:,.1f}×, missed**" if most and round(ratio, 1) > most else f"{ratio:,.1f}×"


def timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs, in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


class SizedRow:
    """Some work at the small, the usual and the ten-times size, with the usual one beside a floor."""

    def __init__(self, work: str) -> None:
        self.work = work
        self.seconds: list[float] = []
        self.megabytes: list[float] = []
        peak_megabytes()

    def add(self, seconds: float, megabytes: float = 0) -> None:
        self.seconds.append(seconds)
        self.megabytes.append(megabytes or peak_megabytes())

    def against(self, floor: float) -> str:
        _, usual, large = self.seconds
        memory = " and ".join(f"{megabytes:,.0f}" for megabytes in self.megabytes[1:])
        return line(self.work, *map(span, self.seconds), times(usual / floor), times(large / usual, 15), f"{memory} MB")


def sized_heading(title: str) -> str:
    return heading(title, "Work", "Small", "Usual", "Ten times", "To its floor", "Growth", "Peak memory")
