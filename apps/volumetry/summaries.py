"""What the papers' tables say of one group's pairs of volumes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from apps.stats import concordance, icc, significance
from apps.stats.differences import limits_of_agreement
from apps.stats.estimate import Estimate, Floats, undefined
from apps.stats.repeatability import root_mean_square

Estimates = Iterator[tuple[str, Estimate]]
TOO_FEW = "It takes two or more subjects with both scans."


def plain(value: float, n: int, method: str = "") -> Estimate:
    return Estimate(float(value), n=n, subjects=n, method=method)


def mean_and_sd(key: str, values: Floats) -> Estimates:
    n = len(values)
    yield key, plain(values.mean(), n, "Mean") if n else undefined(TOO_FEW)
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


def _difference(key: str, values: Floats, limits: str = "") -> Estimates:
    n = len(values)
    if n < 2:
        yield from mean_and_sd(key, values)
        low = high = undefined(TOO_FEW, n, n)
    else:
        mean, low, high = limits_of_agreement(values, np.zeros(n))
        yield key, mean
        yield f"{key}_sd", plain(values.std(ddof=1), n, "SD")
    yield from quartiles(key, values)
    if limits:
        yield limits.format("low"), low
        yield limits.format("high"), high


def summarize(volumes: Floats, margin_pct: float) -> dict[str, Estimate]:
    """By metric, from a row of first volumes and a row of second ones."""
    return dict(_summary(volumes, margin_pct))


def _summary(volumes: Floats, margin_pct: float) -> Estimates:
    first, second = volumes
    n, signed = len(first), first - second
    percent = 200 * signed / (first + second)
    yield from mean_and_sd("first_volume", first)
    yield from mean_and_sd("second_volume", second)
    yield from _difference("signed_diff", signed, "loa_{}")
    yield from _difference("signed_diff_pct", percent, "loa_{}_pct")
    yield from _difference("unsigned_diff", np.abs(signed))
    yield from _difference("unsigned_diff_pct", np.abs(percent))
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
