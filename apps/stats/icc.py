"""Intraclass correlations by analysis of variance (Shrout and Fleiss 1979; McGraw and Wong 1996)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from apps.stats import jackknife
from apps.stats.estimate import Estimate, Floats, Interval, Ints, estimate, finite, standardized, undefined

TOO_FEW = "It takes two or more cases, each read twice."
CONSTANT = "The measurements don't vary between cases."


class TwoWay(NamedTuple):
    agreement: Estimate
    consistency: Estimate


class Forms(NamedTuple):
    oneway: Estimate
    agreement: Estimate
    consistency: Estimate


def oneway(case: ArrayLike, values: ArrayLike, subjects: ArrayLike | None = None) -> Estimate:
    """ICC(1,1), from one entry for each read. Cases may have differing numbers of reads."""
    cases, measured = np.asarray(case, dtype=np.intp), finite(values)
    reads = np.bincount(cases)
    if len(reads) and reads.min() < 2:
        raise ValueError("Every case needs two or more reads.")
    clusters = jackknife.Clusters(len(reads), subjects)
    if len(reads) < 2 or (scaled := standardized(measured)) is None:
        return undefined(TOO_FEW if len(reads) < 2 else CONSTANT, clusters.n, clusters.count)
    per_case = _oneway_terms(cases, scaled)
    between, within, k = _oneway_squares(per_case.sum(axis=1))
    value = float(_ratio(between, within, k))
    if clusters.independent:
        interval = _f_interval(float(between), float(within), float(k), len(reads) - 1, len(cases) - len(reads))
    else:
        interval = jackknife.coefficient_interval(value, jackknife.evaluate(_oneway, clusters.sums(*per_case))[1])
    return estimate(value, interval, clusters.n, clusters.count, "ICC(1,1)")


def oneway_without_each(case: ArrayLike, values: ArrayLike) -> tuple[float, Floats] | None:
    """ICC(1,1), and what it would be without each case in turn. None for fewer than three cases, or no variation."""
    cases = np.asarray(case, dtype=np.intp)
    if cases.max(initial=0) < 2 or (scaled := standardized(finite(values))) is None:
        return None
    return jackknife.evaluate(_oneway, _oneway_terms(cases, scaled))


def _oneway_terms(cases: Ints, scaled: Floats) -> Floats:
    reads, totals = np.bincount(cases), np.bincount(cases, scaled)
    means = totals / reads
    within = np.bincount(cases, (scaled - means[cases]) ** 2)
    return np.array([np.ones(len(reads)), reads, reads**2, totals, totals * means, within])


def _oneway_squares(sums: Floats) -> tuple[Floats, Floats, Floats]:
    n, count, squared_counts, total, squares, within = sums
    return (squares - total**2 / count) / (n - 1), within / (count - n), (count - squared_counts / count) / (n - 1)


def _oneway(sums: Floats) -> Floats:
    return _ratio(*_oneway_squares(sums))


def twoway(table: ArrayLike, subjects: ArrayLike | None = None) -> TwoWay:
    """ICC(2,1) and ICC(3,1), from a complete table with a row for each case and a column for each reader."""
    return TwoWay(*of_table(table, subjects)[1:])


def of_table(table: ArrayLike, subjects: ArrayLike | None = None) -> Forms:
    """All three forms from one pass over a complete table."""
    measured = finite(table)
    n, k = measured.shape
    clusters = jackknife.Clusters(n, subjects)
    if n < 2 or k < 2:
        return Forms(*[undefined(TOO_FEW, n, clusters.count)] * 3)
    # Differences from the first reader and the first case keep their precision, and are exactly 0 for equal reads.
    offsets = measured.T[1:] - measured.T[0]
    shift = offsets.sum(axis=0) / k
    means = measured[:, 0] - measured[0, 0]
    means += shift
    means -= means.mean()
    squares, within = _squares(means), _squares(offsets.ravel("K")) - k * _squares(shift)
    variance = (k * squares + within) / (n * k)
    if not variance:
        return Forms(*[undefined(CONSTANT, n, clusters.count)] * 3)

    def mean_squares(sums: Floats) -> tuple[Floats, Floats, Floats]:
        """Of cases, readers and error, in units of the whole variance."""
        count, total, squares, within = sums[:4]
        readers = ((sums[4:] ** 2).sum(axis=0) - sums[4:].sum(axis=0) ** 2 / k) / count
        rows = k * (squares - total**2 / count) / (count - 1)
        error = np.maximum(within - readers, 0) / ((count - 1) * (k - 1))
        return rows / variance, readers / (k - 1) / variance, error / variance

    def forms(sums: Floats) -> Floats:
        rows, readers, error = mean_squares(sums)
        excess = (readers - error) / sums[0]
        return np.array([_ratio(rows, error + excess, k), _ratio(rows, error, k, k * excess), _ratio(rows, error, k)])

    totals = np.array([n, 0, squares, within, *offsets.sum(axis=1)])
    values = forms(totals)
    if clusters.independent:
        rows, readers, error = map(float, mean_squares(totals))
        intervals = [
            _f_interval(rows, error + (readers - error) / n, k, n - 1, n * (k - 1)),
            _agreement_interval(values[1], rows, readers, error, n, k),
            _f_interval(rows, error, k, n - 1, (n - 1) * (k - 1)),
        ]
    else:
        sums = clusters.sums(1, means, means**2, (offsets**2).sum(axis=0) - k * shift**2, *offsets)
        with np.errstate(divide="ignore", invalid="ignore"):
            intervals = list(map(jackknife.coefficient_interval, values, forms(totals[:, None] - sums)))
    return Forms(
        *(
            estimate(value, interval, n, clusters.count, name)
            if np.isfinite(value)
            else undefined(CONSTANT, n, clusters.count)
            for value, interval, name in zip(values, intervals, ("ICC(1,1)", "ICC(2,1)", "ICC(3,1)"), strict=True)
        )
    )


def _squares(values: Floats) -> float:
    return float(np.einsum("i,i", values, values))  # BLAS's dot would wake its threads


def _ratio(between: Floats, error: Floats, k: Floats | int, readers: Floats | float = 0) -> Floats:
    total = between + (k - 1) * error + readers
    return (between - error) / np.where(total > 1e-14, total, np.nan)


def _f_interval(between: float, error: float, k: float, df_between: int, df_error: int) -> Interval | None:
    if error <= 1e-14 * between or between <= 1e-14:
        return None
    observed = between / error
    low, high = (
        observed / special.fdtri(df_between, df_error, 0.975),
        observed * special.fdtri(df_error, df_between, 0.975),
    )
    return Interval((low - 1) / (low + k - 1), (high - 1) / (high + k - 1), "F interval")


def _agreement_interval(icc: float, rows: float, readers: float, error: float, n: int, k: int) -> Interval | None:
    """With Satterthwaite's degrees of freedom for the mix of reader and error variance."""
    if not icc < 1 - jackknife.EDGE or rows <= 1e-14:
        return None
    from_readers, from_error = k * icc * readers, (n * (1 + (k - 1) * icc) - k * icc) * error
    with np.errstate(all="ignore"):
        df = np.float64(from_readers + from_error) ** 2 / (
            from_readers**2 / (k - 1) + from_error**2 / ((n - 1) * (k - 1))
        )
        upper, lower = special.fdtri(n - 1, df, 0.975), special.fdtri(df, n - 1, 0.975)
        noise = k * readers + (k * n - k - n) * error
        low = n * (rows - upper * error) / (upper * noise + n * rows)
        high = n * (lower * rows - error) / (noise + n * lower * rows)
    return Interval(low, high, "F interval") if low <= icc <= high else None
