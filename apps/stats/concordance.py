"""The concordance correlation coefficient (Lin 1989, with his correction of 2000; Barnhart 2002)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from apps.stats import jackknife, pairs
from apps.stats.estimate import Estimate, Floats, Interval, estimate, finite, standardized, undefined
from apps.stats.icc import CONSTANT, TOO_FEW
from apps.stats.rates import Z


def lin(first: ArrayLike, second: ArrayLike, subjects: ArrayLike | None = None) -> Estimate:
    """For two readers, with moments over n."""
    both = finite(np.array([first, second]))
    n = both.shape[1]
    clusters = jackknife.Clusters(n, subjects)
    if n < 2 or (scaled := standardized(both)) is None:
        return undefined(TOO_FEW if n < 2 else CONSTANT, n, clusters.count)
    per_case = _moments(*scaled)
    shared, total = _parts(per_case.sum(axis=1))
    value = float(np.clip(shared / total, -1, 1))
    if clusters.independent:
        interval = _z_interval(value, *scaled)
    else:
        _, left_out = jackknife.evaluate(lambda sums: np.divide(*_parts(sums)), clusters.sums(*per_case))
        interval = jackknife.coefficient_interval(value, left_out)
    return estimate(value, interval, n, clusters.count, "Lin's CCC")


def overall(case: ArrayLike, reader: ArrayLike, values: ArrayLike, subjects: ArrayLike | None = None) -> Estimate:
    """For any number of readers, from reads in the long form of `pairs`.

    It pools the pairs of readers who share two or more cases, weighted by how many. On complete data that is
    Barnhart's overall CCC.
    """
    cases, readers, measured = np.asarray(case, dtype=np.intp), np.asarray(reader, dtype=np.intp), finite(values)
    clusters = jackknife.Clusters(cases.max(initial=-1) + 1, subjects)
    if clusters.n < 2 or (scaled := standardized(measured)) is None:
        return undefined(TOO_FEW if clusters.n < 2 else CONSTANT, clusters.n, clusters.count)
    subject_of = clusters.index
    pooled, lost = np.zeros(2), np.zeros((2, clusters.count))
    used = np.zeros(clusters.n, dtype=bool)
    for first, second in pairs.by_reader_pair(cases, readers):
        if len(first) >= 2:
            used[cases[first]] = True
            members, within = np.unique(subject_of[cases[first]], return_inverse=True)
            sums = jackknife.Clusters(len(first), within).sums(*_moments(scaled[first], scaled[second]))
            whole = np.array(_parts(sums.sum(axis=1, keepdims=True)))
            pooled += whole[:, 0]
            lost[:, members] += whole - _parts(sums.sum(axis=1, keepdims=True) - sums)
    n, included = int(used.sum()), np.unique(subject_of[used])
    if pooled[1] <= 1e-14:
        return undefined(CONSTANT if n else "No two readers share two cases.", n, len(included))
    value = float(np.clip(pooled[0] / pooled[1], -1, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = np.divide(*(pooled[:, None] - lost[:, included]))
    return estimate(value, jackknife.coefficient_interval(value, left_out), n, len(included), "Overall CCC")


class Components(NamedTuple):
    """CCC = r × 2 / (scale + 1 / scale + location²)."""

    r: Estimate
    scale: Estimate
    location: Estimate


def components(first: ArrayLike, second: ArrayLike, subjects: ArrayLike | None = None) -> Components:
    """Pearson's r, and the shifts in scale and in location that keep the CCC below it."""
    both = finite(np.array([first, second]))
    n = both.shape[1]
    clusters = jackknife.Clusters(n, subjects)
    if n < 2 or (scaled := standardized(both)) is None or not np.ptp(both, axis=1).all():
        return Components(*[undefined(TOO_FEW if n < 2 else CONSTANT, n, clusters.count)] * 3)
    x, y = scaled - scaled.mean(axis=1, keepdims=True)

    def pearson(sums: Floats) -> Floats:
        count, a, b, aa, bb, ab = sums
        return (ab - a * b / count) / np.sqrt((aa - a * a / count) * (bb - b * b / count))

    r, left_out = jackknife.evaluate(pearson, clusters.sums(1, x, y, x * x, y * y, x * y))
    r, interval = float(np.clip(r, -1, 1)), None
    if not clusters.independent:
        interval = jackknife.coefficient_interval(r, left_out)
    elif n > 3 and abs(r) < 1 - jackknife.EDGE:
        low, high = np.tanh(np.arctanh(r) + np.array([-Z, Z]) / np.sqrt(n - 3))
        interval = Interval(low, high, "Fisher's z interval")
    location = (scaled[0].mean() - scaled[1].mean()) / np.sqrt(x.std() * y.std())
    return Components(
        estimate(r, interval, n, clusters.count, "Pearson's r"),
        estimate(x.std() / y.std(), None, n, clusters.count, "SD₁ / SD₂"),
        estimate(location, None, n, clusters.count, "(mean₁ − mean₂) / √(SD₁ SD₂)"),
    )


def _moments(x: Floats, y: Floats) -> Floats:
    return np.array([np.ones(len(x)), x, y, x * y, (x - y) ** 2])


def _parts(sums: Floats) -> tuple[Floats, Floats]:
    """n × 2 cov, and n × (var₁ + var₂ + squared difference of the means). Both are 0 for fewer than two cases."""
    n, x, y, products, squared_differences = sums
    shared = np.where(n > 1.5, 2 * (products - x * y / np.maximum(n, 1)), 0)
    return shared, np.where(n > 1.5, shared + squared_differences, 0)


def _z_interval(ccc: float, x: Floats, y: Floats) -> Interval | None:
    spread = x.std() * y.std()
    if len(x) < 3 or spread <= 1e-14 or abs(ccc) > 1 - jackknife.EDGE:
        return None
    shift = (x.mean() - y.mean()) ** 2 / spread
    accuracy = 2 * spread / (x.var() + y.var() + shift * spread)  # ccc / r, which stays finite where r is 0
    variance = (
        (accuracy**2 - ccc**2) * (1 - ccc**2)
        + 2 * ccc**2 * accuracy * (1 - ccc) * shift
        - ccc**2 * accuracy**2 * shift**2 / 2
    ) / (len(x) - 2)
    if variance <= 1e-14 * (1 - ccc**2) ** 2:
        return None
    margin = Z * np.sqrt(variance) / (1 - ccc**2)
    return Interval(np.tanh(np.arctanh(ccc) - margin), np.tanh(np.arctanh(ccc) + margin), "Lin's z interval")
