"""The leave-one-subject-out jackknife, for cases that come in clusters.

A statistic is written as a function of sums over cases. Leaving a subject out is then a subtraction, and all
the leave-one-out estimates together take linear time.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats.estimate import Floats, Interval, Ints

#: Closer to a bound than this is rounding error in the subtraction.
EDGE = 1e-11


@dataclass(frozen=True)
class Scale:
    name: str
    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    bounds: tuple[float, float]


ATANH = Scale("atanh", np.arctanh, np.tanh, (-1, 1))
LOGIT = Scale("logit", special.logit, special.expit, (0, 1))
PLAIN = Scale("plain", np.asarray, np.asarray, (-np.inf, np.inf))
_UNTRANSFORMED = Scale("coefficient", np.asarray, np.asarray, (-np.inf, np.inf))


class Clusters:
    """Which subject each of `n` cases belongs to. With no `subjects`, each case is its own."""

    def __init__(self, n: int, subjects: ArrayLike | None) -> None:
        self.n = self.count = n
        self._index: Ints | None = None
        if subjects is not None:
            labels = np.asarray(subjects, dtype=np.intp)
            if labels.shape != (n,):
                raise ValueError("Give one subject for each case.")
            present = np.bincount(labels) > 0
            self.count, self._index = int(present.sum()), (np.cumsum(present) - 1)[labels]

    @property
    def independent(self) -> bool:
        return self.count == self.n

    @property
    def index(self) -> Ints:
        return np.arange(self.n) if self._index is None else self._index

    def sums(self, *per_case: ArrayLike) -> Floats:
        """Each quantity summed within subjects: a row for each quantity, a column for each subject."""
        index = self.index
        return np.array([np.bincount(index, np.broadcast_to(values, self.n), self.count) for values in per_case])

    def tally(self, case: Ints, category: Ints, categories: int, weights: Floats | None = None) -> Floats:
        """Counts, or summed weights, with a row for each category and a column for each subject."""
        cells = np.bincount(category * self.count + self.index[case], weights, categories * self.count)
        return cells.reshape(categories, self.count).astype(np.float64)


def evaluate(statistic: Callable[[Floats], Floats], sums: Floats) -> tuple[float, Floats]:
    """The statistic on all subjects, and without each. It takes a row for each sum, and works column by column."""
    total = sums.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(statistic(total)[0]), statistic(total - sums)


def interval(value: float, left_out: Floats, scale: Scale) -> Interval | None:
    """A t interval on `scale`, centred on `value`. None where an estimate is at a bound, or none of them differ."""
    count, (floor, ceiling) = len(left_out), scale.bounds
    estimates = np.append(left_out, value)
    if count < 2 or not ((estimates > floor + EDGE) & (estimates < ceiling - EDGE)).all():
        return None
    if np.ptp(left_out) <= EDGE * (np.abs(left_out).max() if scale is PLAIN else 1):
        return None
    margin = special.stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * scale.forward(left_out).var())
    low, high = scale.back(scale.forward(np.array([value])) + np.array([-margin, margin]))
    return Interval(low, high, "jackknife by subject")


def coefficient_interval(value: float, left_out: Floats) -> Interval | None:
    """On the atanh scale, or else on the coefficient's own if leaving a subject out gives ±1."""
    if found := interval(value, left_out, ATANH):
        return found
    plain = interval(value, left_out, _UNTRANSFORMED)
    return plain and Interval(max(plain.low, min(value, -1)), min(plain.high, 1), plain.method)
