"""Bias and limits of agreement (Bland and Altman 1986, 1999)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats import jackknife
from apps.stats.estimate import Estimate, Floats, Interval, estimate, finite, undefined
from apps.stats.icc import TOO_FEW

LIMIT = 1.96


class Limits(NamedTuple):
    bias: Estimate
    low: Estimate
    high: Estimate


def limits_of_agreement(first: ArrayLike, second: ArrayLike, subjects: ArrayLike | None = None) -> Limits:
    """The mean of first − second, and that mean ± 1.96 standard deviations."""
    differences = np.subtract(*finite(np.array([first, second])))
    n = len(differences)
    clusters = jackknife.Clusters(n, subjects)
    if n < 2:
        return Limits(*[undefined(TOO_FEW, n, clusters.count)] * 3)
    mean, sd = differences.mean(), differences.std(ddof=1)
    centred = differences - mean
    sums = None if clusters.independent else clusters.sums(1, centred, centred**2)

    def at(multiple: float, name: str) -> Estimate:
        def statistic(sums: Floats) -> Floats:
            count, total, squares = sums
            return mean + total / count + multiple * np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))

        value = mean + multiple * sd
        if sums is None:
            margin = special.stdtrit(n - 1, 0.975) * sd * np.sqrt(1 / n + multiple**2 / (2 * (n - 1)))
            interval = Interval(value - margin, value + margin, "t interval") if sd else None
        else:
            interval = jackknife.interval(value, jackknife.evaluate(statistic, sums)[1], jackknife.PLAIN)
        return estimate(value, interval, n, clusters.count, name)

    return Limits(at(0, "Mean difference"), at(-LIMIT, "Mean − 1.96 SD"), at(LIMIT, "Mean + 1.96 SD"))
