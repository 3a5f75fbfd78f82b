"""Agreement on categories that, unlike kappa, holds up when one category dominates."""

import numpy as np

from apps.stats import jackknife, rates
from apps.stats.estimate import Estimate, Floats, estimate, undefined
from apps.stats.kappa import NO_CASES, Panel, score_interval


def percent(panel: Panel) -> Estimate:
    """Mean pairwise agreement per case."""
    return rates.ratio(panel.agreement(), np.ones(panel.clusters.n), panel.clusters)


def specific(panel: Panel, category: int) -> Estimate:
    """If one reader chooses the category, how often another does too (Cicchetti and Feinstein 1990)."""
    used = np.flatnonzero(panel.counts[:, category])
    chose = panel.counts[used, category].astype(float)
    clusters = jackknife.Clusters(len(used), panel.clusters.index[used])
    return rates.ratio(chose * (chose - 1), chose * (panel.reads[used] - 1), clusters)


def gwet_ac1(panel: Panel) -> Estimate:
    """Gwet's (2008) AC1, over all of the panel's categories, used or not."""
    clusters = panel.clusters
    if not clusters.n:
        return undefined(NO_CASES)

    def chance(sums: Floats) -> Floats:
        shares = sums[2:] / sums[0]
        return (shares * (1 - shares)).sum(axis=0) / (panel.levels - 1)

    sums = np.vstack([clusters.sums(1, panel.agreement()), panel.shares()])
    value, left_out = jackknife.evaluate(lambda own: 1 - (1 - own[1] / own[0]) / (1 - chance(own)), sums)
    interval = jackknife.interval(value, left_out, jackknife.ATANH)
    interval = interval or score_interval(value, float(chance(sums.sum(axis=1))), clusters.count)
    return estimate(value, interval, clusters.n, clusters.count, "Gwet's AC1")
