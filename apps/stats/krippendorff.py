"""Krippendorff's alpha (Content Analysis, 2004, chapter 11), with jackknife intervals."""

import numpy as np
from numpy.typing import ArrayLike

from apps.stats import jackknife, pairs
from apps.stats.estimate import Estimate, Floats, estimate, finite, standardized, undefined
from apps.stats.icc import CONSTANT
from apps.stats.kappa import NO_CASES, ONE_LEVEL, Panel, score_interval


def categorical(panel: Panel, *, ordinal: bool) -> Estimate:
    """For reads sorted by case."""
    clusters, levels = panel.clusters, panel.levels
    totals = clusters.tally(panel.case, panel.category, levels)
    if np.count_nonzero(totals.sum(axis=1)) < 2:
        return undefined(ONE_LEVEL if clusters.n else NO_CASES, clusters.n, clusters.count)
    first, second = pairs.within_cases(panel.case)
    differ = panel.category[first] != panel.category[second]
    first, second = first[differ], second[differ]
    cells, cell = np.unique(panel.category[first] * levels + panel.category[second], return_inverse=True)
    case = panel.case[first]
    coincidences = clusters.tally(case, cell, len(cells), 1 / (panel.reads[case] - 1))

    def alpha(sums: Floats) -> Floats:
        counts, observed = sums[:levels], sums[levels:]
        n = counts.sum(axis=0)
        if ordinal:  # the distance between two categories is that between their mid-ranks
            ranks = counts.cumsum(axis=0) - counts / 2 - n / 2
            observed = observed * (ranks[cells // levels] - ranks[cells % levels]) ** 2
            expected = n * (counts * ranks**2).sum(axis=0)
        else:
            expected = (n**2 - (counts**2).sum(axis=0)) / 2
        return 1 - (n - 1) * observed.sum(axis=0) / expected

    value, left_out = jackknife.evaluate(alpha, np.vstack([totals, coincidences]))
    shares = totals.sum(axis=1) / totals.sum()
    interval = jackknife.interval(value, left_out, jackknife.ATANH)
    interval = interval or score_interval(value, shares @ shares, clusters.count)
    return estimate(value, interval, clusters.n, clusters.count, f"{'Ordinal' if ordinal else 'Nominal'} alpha")


def measured(case: ArrayLike, values: ArrayLike, subjects: ArrayLike | None = None) -> Estimate:
    """On an interval scale, from an entry for each read. Every case needs two or more."""
    cases = np.asarray(case, dtype=np.intp)
    reads = np.bincount(cases)
    clusters = jackknife.Clusters(len(reads), subjects)
    if not len(reads) or (scaled := standardized(finite(values))) is None:
        return undefined(CONSTANT if len(reads) else NO_CASES, clusters.n, clusters.count)
    totals = np.bincount(cases, scaled)
    within = np.bincount(cases, (scaled - (totals / reads)[cases]) ** 2) * reads / (reads - 1)

    def alpha(sums: Floats) -> Floats:
        n, total, squares, observed = sums
        return 1 - (n - 1) * observed / (n * squares - total**2)

    value, left_out = jackknife.evaluate(alpha, clusters.sums(reads, totals, np.bincount(cases, scaled**2), within))
    return estimate(
        value, jackknife.coefficient_interval(value, left_out), clusters.n, clusters.count, "Interval alpha"
    )
