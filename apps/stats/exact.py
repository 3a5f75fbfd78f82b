"""Exact tests on counts, element by element.

Where the trials' chances differ, pass their mean: the binomial's tails are then the heavier (Hoeffding 1956), so
the test errs on the safe side.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats.estimate import Floats, Ints


def at_most(events: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Floats:
    return special.bdtr(events, np.asarray(n, dtype=np.intp), chance)


def at_least(events: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Floats:
    return at_most(np.subtract(n, events), n, 1 - np.asarray(chance))


def two_sided(events: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Floats:
    """Twice the smaller tail."""
    return np.minimum(2 * np.minimum(at_most(events, n, chance), at_least(events, n, chance)), 1)


def fisher_greater(events: ArrayLike, n: ArrayLike, other_events: ArrayLike, other_n: ArrayLike) -> Floats:
    """Fisher's one-sided test that the first group's share is the greater."""
    from scipy.stats import hypergeom

    everyone = np.maximum(np.add(n, other_n), 1)
    return hypergeom.sf(np.subtract(events, 1), everyone, np.add(events, other_events), n)


def limits(n: Ints | Floats, chance: ArrayLike, tail: float) -> tuple[Floats, Floats]:
    """For funnel and control charts: the shares beyond which a count has at most the probability `tail`.

    `n` may be fractional, as an effective sample size is.
    """

    def lowest(p: Floats) -> Floats:
        unreachable = (1 - p) ** n > tail
        return np.where(unreachable, 0, np.nan_to_num(special.bdtrik(tail, n, p)) / n)

    share = np.asarray(chance, dtype=float)
    return np.where(share < 1, lowest(share), 1), 1 - np.where(share > 0, lowest(1 - share), 1)
