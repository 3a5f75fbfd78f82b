"""Proportions."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats import jackknife
from apps.stats.estimate import Estimate, Floats, Interval, estimate, undefined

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
    return ratio(happened.astype(float), np.ones(len(happened)), jackknife.Clusters(len(happened), subjects))


def ratio(parts: Floats, wholes: Floats, clusters: jackknife.Clusters) -> Estimate:
    """Σ parts / Σ wholes, where each case gives a part of its whole."""
    if not clusters.n:
        return undefined("There is nothing to count yet.")
    value = float(parts.sum() / wholes.sum())
    interval = None
    if not (clusters.independent and (wholes == 1).all() and ((parts == 0) | (parts == 1)).all()):
        _, left_out = jackknife.evaluate(lambda sums: sums[0] / sums[1], clusters.sums(parts, wholes))
        interval = jackknife.interval(value, left_out, jackknife.LOGIT)
    # Where the jackknife sees no variation, each subject counts as one observation, which errs on the wide side.
    return estimate(value, interval or wilson(value, clusters.count), clusters.n, clusters.count, "Proportion")


def difference(later: ArrayLike, earlier: ArrayLike) -> Estimate:
    """The difference between two independent shares, with Newcombe's (1998) score interval."""
    events = np.asarray(later, dtype=bool), np.asarray(earlier, dtype=bool)
    n = sum(map(len, events))
    if not all(map(len, events)):
        return undefined("It takes reads on two or more dates.", n, n)
    a, b = (float(own.mean()) for own in events)
    around_a, around_b = wilson(a, len(events[0])), wilson(b, len(events[1]))
    low = a - b - math.hypot(a - around_a.low, around_b.high - b)
    high = a - b + math.hypot(around_a.high - a, b - around_b.low)
    return estimate(a - b, Interval(low, high, "Newcombe interval"), n, n, "Later − earlier")
