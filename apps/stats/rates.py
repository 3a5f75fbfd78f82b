"""Proportions."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats import jackknife
from apps.stats.estimate import Estimate, Interval, estimate, undefined

Z = float(special.ndtri(0.975))


def wilson(share: float, n: float) -> Interval:
    """Wilson's (1927) score interval."""
    centre = share + Z**2 / (2 * n)
    margin = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = ((centre + sign * margin) / (1 + Z**2 / n) for sign in (-1, 1))
    return Interval(low if share > 0 else 0.0, high if share < 1 else 1.0, "Wilson interval")


def rate(events: ArrayLike, subjects: ArrayLike | None = None) -> Estimate:
    """The share of cases that are events."""
    happened = np.asarray(events, dtype=bool)
    if not len(happened):
        return undefined("There is nothing to count yet.")
    clusters = jackknife.Clusters(len(happened), subjects)
    value = float(happened.mean())
    interval = None
    if not clusters.independent:
        _, left_out = jackknife.evaluate(lambda sums: sums[0] / sums[1], clusters.sums(happened, 1))
        interval = jackknife.interval(value, left_out, jackknife.LOGIT)
    # Where the jackknife sees no variation, each subject counts as one observation, which errs on the wide side.
    return estimate(value, interval or wilson(value, clusters.count), clusters.n, clusters.count, "Proportion")
