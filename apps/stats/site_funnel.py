"""Comparing sites' rates with their pooled rate (Spiegelhalter 2005), where a subject may give several cases."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from apps.stats.estimate import Floats, Ints


def design_effect(events: NDArray[np.bool_], sites: Ints, subjects: Ints) -> float:
    """How many cases carry the information of one, since a subject's cases are alike. At least 1.

    It compares subjects within their site, so that an outlying site doesn't widen the limits that should catch it.
    """
    span = int(subjects.max()) + 1
    pairs, cluster = np.unique(sites * span + subjects, return_inverse=True)
    site_of, cases = pairs // span, np.bincount(sites)
    share, sizes = np.bincount(sites, events) / np.maximum(cases, 1), np.bincount(cluster)
    observed = np.square(np.bincount(cluster, events) - sizes * share[site_of]).sum()
    # What that sum would be on average, if the site's events fell on its cases at random.
    spread = (share * (1 - share) * cases / np.maximum(cases - 1, 1))[site_of]
    expected = (spread * sizes * (1 - sizes / cases[site_of])).sum()
    return max(1.0, float(observed / expected)) if expected > 0 else 1.0


def upper_tail(shares: ArrayLike, n: ArrayLike, pooled: float) -> Floats:
    """The exact binomial chance of a share this high or higher. `n` may be fractional."""
    events = np.multiply(shares, n)
    return np.where(events > 0, special.betainc(np.maximum(events, 1e-300), n - events + 1, pooled), 1.0)
