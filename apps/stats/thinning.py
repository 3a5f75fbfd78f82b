"""Which of many paired measurements a plot draws."""

import numpy as np

from apps.stats.estimate import Floats, Ints

EXTREMES = SPREAD = 500


def plotted(first: Floats, second: Floats) -> Ints:
    """The positions of the pairs that differ most unusually, and of an even spread along the whole range.

    Unusual is far from the median difference: under a bias, an outlier may have no difference at all.
    """
    if len(first) <= EXTREMES + SPREAD:
        return np.arange(len(first))
    gaps = first - second
    farthest = np.argsort(np.abs(gaps - np.median(gaps)), kind="stable")[-EXTREMES:]
    spread = np.argsort(first + second, kind="stable")[np.linspace(0, len(first) - 1, SPREAD).astype(int)]
    return np.union1d(farthest, spread)
