"""Gehan's (1965) rank test of two samples. With nothing censored it is Wilcoxon's rank-sum test."""

import math

import numpy as np
from numpy.typing import ArrayLike

from apps.stats.estimate import Ints, finite

#: Up to this many values, the p value counts every way of splitting them.
EXACT_UP_TO = 50


def scores(values: ArrayLike, censored: ArrayLike) -> Ints:
    """For each value, how many others are surely below it, less how many are surely above."""
    values, censored = finite(values), np.asarray(censored, dtype=bool)
    ended, running = np.sort(values[~censored]), np.sort(values[censored])
    below = np.where(censored, np.searchsorted(ended, values, "right"), np.searchsorted(ended, values))
    above = len(values) - np.searchsorted(ended, values, "right") - np.searchsorted(running, values)
    return below - np.where(censored, 0, above)


def p_value(all_scores: Ints, chosen: ArrayLike) -> float:
    """The two-sided permutation p value for the chosen values against the others: twice the smaller tail."""
    picked = all_scores[np.asarray(chosen, dtype=bool)]
    n, k, total = len(all_scores), len(picked), int(picked.sum())
    if k in (0, n) or not all_scores.any():
        return 1.0
    if n > EXACT_UP_TO and min(k, n - k) > 1:
        variance = k * (n - k) / (n * (n - 1)) * float(np.square(all_scores, dtype=float).sum())
        return math.erfc(abs(total) / math.sqrt(2 * variance))
    if 2 * k > n:
        k, total = n - k, -total
    shifted = all_scores - all_scores.min()
    # ways[j, s]: how many sets of j values have the sum s.
    ways = np.zeros((k + 1, k * int(shifted.max()) + 1))
    ways[0, 0] = 1
    for score in shifted:
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score].copy()
    at = total - k * int(all_scores.min())
    return min(1.0, float(2 * min(ways[k, : at + 1].sum(), ways[k, at:].sum()) / ways[k].sum()))
