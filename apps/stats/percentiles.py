"""A percentile, with an interval that allows for subjects who give several cases."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats.estimate import Estimate, Interval, estimate, finite, undefined
from apps.stats.jackknife import Clusters


def percentile(values: ArrayLike, share: float, subjects: ArrayLike | None = None) -> Estimate:
    """By linear interpolation. Woodruff's (1952) interval is that of the share below it, mapped back to values."""
    numbers = finite(values)
    if not len(numbers):
        return undefined("There is nothing to measure yet.")
    clusters, value = Clusters(len(numbers), subjects), float(np.quantile(numbers, share))
    interval = None
    if clusters.count > 1:
        below = (numbers < value) + (numbers == value) / 2
        residuals = below - below.mean()
        alone = np.square(residuals).sum()
        design_effect = max(1, np.square(clusters.sums(residuals)).sum() / alone) if alone else 1
        error = math.sqrt(design_effect * share * (1 - share) / len(numbers))
        margin = special.stdtrit(clusters.count - 1, 0.975) * error
        # Past the smallest or the largest value, the data can't bound it.
        if margin <= min(share, 1 - share):
            low = np.quantile(numbers, share - margin, method="lower")
            high = np.quantile(numbers, share + margin, method="higher")
            interval = Interval(float(low), float(high), "Woodruff interval")
    return estimate(value, interval, clusters.n, clusters.count, "Percentile")
