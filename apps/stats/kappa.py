"""Chance-corrected agreement on categories, which are numbered from 0 in their declared order."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from apps.stats import jackknife
from apps.stats.estimate import Estimate, Floats, Interval, Ints, estimate, undefined
from apps.stats.rates import Z, wilson

NO_CASES = "No case has been read twice."
ONE_LEVEL = "The reads don't vary, so chance alone would give full agreement."
#: Past both, kappa's distribution is so skewed that a symmetric 95% interval can cover less than 90%.
NEAR_PERFECT, FEW_DISAGREEMENTS = 0.8, 10


def agreement_weights(levels: int, kind: Literal["unweighted", "linear", "quadratic"] = "unweighted") -> Floats:
    distance = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels))) / max(levels - 1, 1)
    return {"unweighted": np.eye(levels), "linear": 1 - distance, "quadratic": 1 - distance**2}[kind]


def confusion(first: Ints, second: Ints, levels: int) -> Ints:
    return np.bincount(first * levels + second, minlength=levels**2).reshape(levels, levels)


def cohen(first: ArrayLike, second: ArrayLike, weights: Floats, subjects: ArrayLike | None = None) -> Estimate:
    """Cohen's kappa for two readers, with the standard error of Fleiss, Cohen and Everitt (1969)."""
    levels = len(weights)
    a, b = _categories(first, levels), _categories(second, levels)
    if a.shape != b.shape:
        raise ValueError("Give both readers' reads of the same cases.")
    if not len(a):
        return undefined(NO_CASES)
    clusters = jackknife.Clusters(len(a), subjects)
    table = confusion(a, b, levels) / len(a)
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    chance = rows @ weights @ columns
    if chance > 1 - jackknife.EDGE:
        return undefined(ONE_LEVEL, clusters.n, clusters.count)
    value = 1 - (table * (1 - weights)).sum() / (1 - chance)
    interval = None
    if clusters.independent:
        if (variance := case_variance(table, weights)) > jackknife.EDGE:
            margin = Z * np.sqrt(variance / len(a))
            interval = Interval(max(value - margin, -1), min(value + margin, 1), "Fleiss–Cohen–Everitt interval")
            if value > NEAR_PERFECT and np.count_nonzero(a != b) < FEW_DISAGREEMENTS:
                low, high = np.tanh(np.arctanh(value) + np.array([-margin, margin]) / (1 - value**2))
                interval = Interval(low, high, "Fleiss–Cohen–Everitt standard error on the atanh scale")
    else:
        case = np.arange(len(a))
        margins = clusters.tally(case, a, levels), clusters.tally(case, b, levels)
        interval = _jackknife(value, clusters.sums(1, weights[a, b]), *margins, weights)
    interval = interval or score_interval(value, rows @ columns, clusters.count)
    return estimate(value, interval, clusters.n, clusters.count, "Cohen's kappa")


def case_variance(table: Floats, weights: Floats) -> float:
    """n times the large-sample variance of Cohen's kappa, for a table of shares."""
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    beyond_chance = 1 - rows @ weights @ columns
    shortfall = (table * (1 - weights)).sum() / beyond_chance
    influence = weights - np.add.outer(weights @ columns, rows @ weights) * shortfall
    return float((table * (influence - (table * influence).sum()) ** 2).sum() / beyond_chance**2)


class Panel:
    """Categorical reads, with an entry in `case` and `category` for each. Every case needs two or more."""

    def __init__(self, case: ArrayLike, category: ArrayLike, levels: int, subjects: ArrayLike | None = None) -> None:
        self.case, self.category = np.asarray(case, dtype=np.intp), _categories(category, levels)
        cells = (self.case.max(initial=-1) + 1) * levels
        #: A row for each case and a column for each category.
        self.counts = np.bincount(self.case * levels + self.category, minlength=cells).reshape(-1, levels)
        self.reads = np.bincount(self.case)
        if self.reads.min(initial=2) < 2:
            raise ValueError("Every case needs two or more reads.")
        self.levels, self.clusters = levels, jackknife.Clusters(len(self.counts), subjects)

    def agreement(self, weights: Floats | None = None) -> Floats:
        """Each case's mean agreement over its pairs of reads."""
        credit = self.counts if weights is None else self.counts @ weights
        return (np.einsum("ij,ij->i", credit, self.counts) - self.reads) / (self.reads * (self.reads - 1))

    def shares(self) -> Floats:
        """Each category's share of a case's reads, summed within subjects."""
        return self.clusters.tally(self.case, self.category, self.levels, 1 / self.reads[self.case])


def fleiss(case: ArrayLike, category: ArrayLike, weights: Floats, subjects: ArrayLike | None = None) -> Estimate:
    """Fleiss's (1971) kappa, in Gwet's form for weights and for cases with differing numbers of reads."""
    panel = Panel(case, category, len(weights), subjects)
    clusters = panel.clusters
    if not clusters.n:
        return undefined(NO_CASES)
    agreement, by_subject = panel.agreement(weights), panel.shares()
    shares = by_subject.sum(axis=1) / clusters.n
    chance = shares @ weights @ shares
    if chance > 1 - jackknife.EDGE:
        return undefined(ONE_LEVEL, clusters.n, clusters.count)
    value = 1 - (1 - agreement.mean()) / (1 - chance)
    interval = _jackknife(value, clusters.sums(1, agreement), by_subject, by_subject, weights)
    interval = interval or score_interval(value, shares @ shares, clusters.count)
    return estimate(value, interval, clusters.n, clusters.count, "Fleiss's kappa")


def _categories(values: ArrayLike, levels: int) -> Ints:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= levels):
        raise ValueError(f"Categories must be whole numbers from 0 to {levels - 1}.")
    return array.astype(np.intp, copy=False)


def _jackknife(value: float, totals: Floats, first: Floats, second: Floats, weights: Floats) -> Interval | None:
    def kappa(sums: Floats) -> Floats:
        n, agreement = sums[:2]
        rows, columns = np.split(sums[2:] / n, 2)
        beyond_chance = 1 - (rows * (weights @ columns)).sum(axis=0)
        return np.where(beyond_chance > jackknife.EDGE, 1 - (1 - agreement / n) / beyond_chance, np.nan)

    _, left_out = jackknife.evaluate(kappa, np.vstack([totals, first, second]))
    return jackknife.interval(value, left_out, jackknife.ATANH)


def score_interval(value: float, unweighted_chance: float, subjects: int) -> Interval:
    """For tables with no usable standard error, as at perfect agreement.

    Kappa is 1 − d / dₑ, for a share d of disagreements where chance gives dₑ. This is Wilson's interval for d,
    with one observation for each subject.
    """
    by_chance = 1 - unweighted_chance
    share = wilson(min(max((1 - value) * by_chance, 0), 1), subjects)
    low, high = max(1 - share.high / by_chance, -1), 1 - share.low / by_chance
    return Interval(min(low, value), max(high, value), "Wilson interval on the share of disagreements")
