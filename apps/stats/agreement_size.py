"""How many independent cases an agreement study needs, from the large-sample variance of its coefficient."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from apps.stats import kappa
from apps.stats.estimate import Floats
from apps.stats.rates import Z

#: Below this, large-sample formulas can't be trusted.
FEWEST = 10
MOST = 10**7


@dataclass(frozen=True)
class Design:
    """A scale on which the estimate is about normal, with variance(coefficient) / (n − lost) there."""

    forward: Callable[[float], float]
    back: Callable[[float], float]
    variance: Callable[[float], float]
    lost: int


def kappa_table(value: float, shares: Sequence[float]) -> Floats:
    """Two like readers who agree for a share `value` of cases, and otherwise choose independently."""
    p = np.array(shares) / sum(shares)
    return value * np.diag(p) + (1 - value) * np.outer(p, p)


def for_kappa(shares: Sequence[float]) -> Design:
    """Cohen's kappa, unweighted (Cantor 1996)."""
    return Design(float, float, lambda value: kappa.case_variance(kappa_table(value, shares), np.eye(len(shares))), 0)


def for_icc(reads: int) -> Design:
    """ICC(1,1) with that many reads of each case (Walter, Eliasziw and Donner 1998)."""
    return Design(
        lambda icc: math.log((1 + (reads - 1) * icc) / (1 - icc)),
        lambda log_f: math.expm1(log_f) / (math.exp(log_f) + reads - 1),
        lambda icc: 2 * reads / (reads - 1),
        1,
    )


def for_ccc() -> Design:
    """Lin's z, for two readers with no shift in scale or location."""
    return Design(math.atanh, math.tanh, lambda ccc: 1, 2)


def to_tell_apart(design: Design, poor: float, expected: float, power: float) -> int:
    """Cases for the 95% interval to lie above `poor` with that probability, when the truth is `expected`."""
    gap = design.forward(expected) - design.forward(poor)
    # An interval's width comes from the estimate, which near the decision lies between the two values.
    widest = max(design.variance(float(value)) for value in np.linspace(poor, expected, 9))
    spread = Z * math.sqrt(widest) + special.ndtri(power) * math.sqrt(design.variance(expected))
    return max(math.ceil((spread / gap) ** 2) + design.lost, FEWEST)


def for_width(design: Design, expected: float, width: float) -> int:
    """The fewest cases whose 95% interval is typically no wider than `width`."""
    centre, variance = design.forward(expected), design.variance(expected)

    def is_enough(n: int) -> bool:
        margin = Z * math.sqrt(variance / (n - design.lost))
        return design.back(centre + margin) - design.back(centre - margin) <= width

    return FEWEST + bisect_left(range(FEWEST, MOST), True, key=is_enough)
