"""Within-subject variation, from sets of repeated measurements (QIBA's metrology: Raunig 2015)."""

import math

import numpy as np
from scipy import special

from apps.stats.estimate import Estimate, Floats, Interval, estimate, undefined

#: 1.96 × √2, as QIBA rounds it.
REPEATABILITY = 2.77


def root_mean_square(values: Floats, df: float, multiple: float = 1, subjects: int | None = None) -> Estimate:
    """A multiple of the root mean square of sets' SDs or CVs, with a chi-square interval on `df` = Σ(repeats − 1)."""
    if not len(values):
        return undefined("No subject has a repeated scan.")
    value = multiple * math.sqrt(np.square(values).mean())
    low, high = value * np.sqrt(df / special.chdtri(df, [0.025, 0.975]))
    interval = Interval(low, high, "chi-square interval") if value else None
    return estimate(value, interval, len(values), len(values) if subjects is None else subjects, "Root mean square")
