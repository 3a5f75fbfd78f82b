"""Enrolling only the subjects whose measurement is at or below a cut-off (Yu 2014; Cavedo 2017)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from apps.stats.estimate import Estimate, Floats, Interval, estimate, undefined
from apps.stats.rates import Z
from apps.stats.roc import chunks

#: A band is given where at least this share of the draws leave subjects enough for an effect size.
DEFINED_DRAWS = 0.95


class Adjusted(NamedTuple):
    values: Floats
    slopes: Floats


def adjust(values: Floats, covariates: Floats, is_control: NDArray[np.bool_]) -> Adjusted | None:
    """Values as they would be at the controls' mean covariates. None if the controls can't tell the slopes apart."""
    own = covariates[is_control]
    if len(own) < own.shape[1] + 2 or not (spread := np.ptp(own, axis=0)).all():
        return None
    scaled = (covariates - own.mean(axis=0)) / spread
    slopes, _, rank, _ = np.linalg.lstsq(scaled[is_control], values[is_control], rcond=1e-9)
    return Adjusted(values - scaled @ slopes, slopes / spread) if rank == own.shape[1] else None


def effect_size(changes: Floats) -> Estimate:
    """Mean over SD, with its large-sample interval (Hedges and Olkin 1985)."""
    n = len(changes)
    if n < 2:
        return undefined("It takes two or more subjects with both assessments.", n, n)
    mean, sd = changes.mean(), changes.std(ddof=1)
    if sd <= 1e-9 * abs(mean):
        return undefined("Every subject changed by the same amount.", n, n)
    value = mean / sd
    margin = Z * math.sqrt(1 / n + value**2 / (2 * (n - 1)))
    return estimate(value, Interval(value - margin, value + margin, "normal interval"), n, n, "Mean over SD")


def noise_bands(
    values: Floats, changes: Floats, cutoffs: Floats, noise: float, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """The mean and SD of the effect size at each rising cut-off, over draws of value × (1 + Gaussian noise).

    Both are NaN where too many draws have no effect size. Each subject of a draw is counted under the first cut-off
    that admits them, and running totals then give every cut-off at once.
    """
    order = np.lexsort((changes, values))
    values, centre = values[order], changes.mean()
    centred, bins, random = changes[order] - centre, len(cutoffs) + 1, np.random.default_rng(seed)
    sums = np.zeros((3, draws, bins))
    for chunk in chunks(draws, len(values)):
        count = chunk.stop - chunk.start
        noisy = values * (1 + noise * random.standard_normal((count, len(values))))
        cells = (cutoffs.searchsorted(noisy) + bins * np.arange(count)[:, None]).ravel()
        for power, weights in enumerate((None, np.tile(centred, count), np.tile(centred**2, count))):
            sums[power, chunk] = np.bincount(cells, weights, count * bins).reshape(count, bins)
    n, total, squares = sums.cumsum(axis=2)[:, :, :-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = squares - total**2 / n
        defined = (n > 1) & (spread > 1e-9 * squares + 1e-18 * centre**2)
        effects = np.where(defined, (centre + total / n) / np.sqrt(spread / (n - 1)), 0)
        used = np.where(defined.mean(axis=0) >= DEFINED_DRAWS, defined.sum(axis=0), np.nan)
        mean = effects.sum(axis=0) / used
        return mean, np.sqrt((defined * (effects - mean) ** 2).sum(axis=0) / (used - 1))


def crossing_chances(values: Floats, cutoff: float, noise: float) -> Floats:
    """Each subject's chance that value × (1 + Gaussian noise) falls on the other side of the cut-off."""
    spread = noise * np.abs(values)
    distance = np.divide(np.abs(values - cutoff), spread, out=np.full(len(values), np.inf), where=spread > 0)
    return special.ndtr(-distance)
