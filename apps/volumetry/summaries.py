"""What the papers' tables say of one group's pairs of volumes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from apps.stats import concordance, icc, significance
from apps.stats.differences import limits_of_agreement
from apps.stats.estimate import Estimate, Floats, Interval, estimate, undefined
from apps.stats.repeatability import root_mean_square

Estimates = Iterator[tuple[str, Estimate]]
TOO_FEW = "It takes two or more subjects with both scans."
#: What a table of many groups or methods says of each.
BRIEF = (
    "signed_diff_pct",
    "signed_diff_pct_sd",
    "unsigned_diff_pct",
    "unsigned_diff_pct_sd",
    "rms_cv",
    "icc_agreement",
)


def plain(value: float, n: int, method: str = "") -> Estimate:
    return Estimate(float(value), n=n, subjects=n, method=method)


def mean(values: Floats) -> Estimate:
    n = len(values)
    if n < 2:
        return plain(values[0], n, "Mean") if n else undefined(TOO_FEW)
    value, margin = values.mean(), special.stdtrit(n - 1, 0.975) * values.std(ddof=1) / math.sqrt(n)
    return estimate(value, Interval(value - margin, value + margin, "t interval") if margin else None, n, n, "Mean")


def mean_and_sd(key: str, values: Floats) -> Estimates:
    n = len(values)
    yield key, mean(values)
    yield f"{key}_sd", plain(values.std(ddof=1), n, "SD") if n > 1 else undefined(TOO_FEW, n, n)


def quartiles(key: str, values: Floats) -> Estimates:
    n = len(values)
    found = np.interp(np.array([0.25, 0.5, 0.75]) * (n - 1), np.arange(n), np.sort(values)) if n else [None] * 3
    for name, value in zip(("q1", "median", "q3"), found, strict=True):
        yield f"{key}_{name}", undefined(TOO_FEW) if value is None else plain(value, n, "Linear interpolation")


def variation(cvs: Floats, df: int) -> Estimates:
    yield "rms_cv", root_mean_square(cvs, df)
    yield from quartiles("rms_cv", cvs)


def iccs(table: Floats) -> Estimates:
    n = len(table)
    both = icc.twoway(table) if n > 1 else [undefined("It takes two or more subjects with every scan.", n, n)] * 2
    return zip(("icc_agreement", "icc_consistency"), both, strict=True)


def signed_pct(volumes: Floats) -> Floats:
    """From a row of first volumes and a row of second ones."""
    return 100 * (volumes[0] - volumes[1]) / volumes.mean(axis=0)


def _limits(key: str, values: Floats) -> Estimates:
    n = len(values)
    ends = limits_of_agreement(values, np.zeros(n))[1:] if n > 1 else [undefined(TOO_FEW, n, n)] * 2
    return zip((key.format("low"), key.format("high")), ends, strict=True)


def in_brief(volumes: Floats) -> Estimates:
    """The metrics in BRIEF."""
    percent = signed_pct(volumes)
    yield from mean_and_sd("signed_diff_pct", percent)
    yield from mean_and_sd("unsigned_diff_pct", np.abs(percent))
    yield "rms_cv", root_mean_square(np.abs(percent) / math.sqrt(2), len(percent))
    yield next(iccs(volumes.T))


def in_full(volumes: Floats, margin_pct: float) -> Estimates:
    first, second = volumes
    n, signed, percent = len(first), first - second, signed_pct(volumes)
    yield from mean_and_sd("first_volume", first)
    yield from mean_and_sd("second_volume", second)
    for unit, values in (("", signed), ("_pct", percent)):
        for key, own in ((f"signed_diff{unit}", values), (f"unsigned_diff{unit}", np.abs(values))):
            yield from mean_and_sd(key, own)
            yield from quartiles(key, own)
        yield from _limits(f"loa_{{}}{unit}", values)
    yield from variation(np.abs(percent) / math.sqrt(2), n)
    r = significance.correlation(first, second)
    yield "r_squared", r if r.value is None else replace(r, value=r.value**2, method="Pearson's r, squared")
    yield from iccs(volumes.T)
    yield "ccc", concordance.lin(first, second) if n > 1 else undefined(TOO_FEW, n, n)
    for unit, values in (("", percent), ("_mm3", signed)):
        yield f"bias{unit}_p", significance.signed_rank(values)
        yield f"bias_t{unit}_p", significance.t_test(values)
        yield f"normality{unit}_p", significance.normality(values)
    yield "tost_p", significance.tost(signed, margin_pct / 100 * volumes.mean() if n else 0)
