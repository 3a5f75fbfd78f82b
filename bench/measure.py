import time
from collections.abc import Callable
from dataclasses import dataclass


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
        return f"| {self.work} | {self.ours * 1000:,.1f} ms | {self.against} | {words} | {target} |"


HEADER = "| Work | Time | Against | Ratio | Target | Peak memory |\n|---|--:|---|--:|---|--:|"


def timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
