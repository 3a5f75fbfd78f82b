"""How well a low measurement picks out the cases, and how that survives noise."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from apps.stats.estimate import Estimate, Floats, Interval, estimate, undefined

#: Values drawn at a time: few enough to stay in the processor's cache, however many draws are asked for.
CHUNK = 1 << 16


def chunks(draws: int, size: int) -> Iterator[slice]:
    """Runs of draws of `size` values each."""
    step = max(CHUNK // size, 1)
    return (slice(start, min(start + step, draws)) for start in range(0, draws, step))


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))


def auc(cases: Floats, others: Floats) -> Estimate:
    """The chance that a case measures lower than another subject, ± 1.96 of DeLong's (1988) standard error."""
    n = len(cases) + len(others)
    if not (len(cases) and len(others)):
        return undefined("It takes both cases and non-cases.", n, n)
    of_cases, of_others = _share_below(cases, others), _share_below(others, cases)
    value, interval = float(of_others.mean()), None
    if min(len(cases), len(others)) > 1:
        margin = 1.96 * math.sqrt(of_cases.var(ddof=1) / len(cases) + of_others.var(ddof=1) / len(others))
        interval = Interval(max(value - margin, 0), min(value + margin, 1), "DeLong's interval") if margin else None
    return estimate(value, interval, n, n, "Area under the ROC curve")


def curve(cases: Floats, others: Floats) -> tuple[Floats, Floats, Floats]:
    """Each cut-off, and the shares of the others and of the cases that are at or below it."""
    cutoffs = np.unique(np.concatenate([cases, others]))
    false, true = (np.sort(group).searchsorted(cutoffs, "right") / len(group) for group in (others, cases))
    return cutoffs, false, true


def noisy_aucs(cases: Floats, others: Floats, noises: Sequence[float], draws: int, seed: int) -> Floats:
    """The AUC of each draw of measurement × (1 + Gaussian noise), with a row for each noise SD.

    Each value carries its group in its lowest bit, so that one plain sort of a draw gives its rank sum. That moves a
    value by less than two parts in ten million. All noise levels scale the same draws, which keeps their curve smooth.
    """
    values = np.concatenate([np.sort(cases), np.sort(others)]).astype(np.float32)
    n, random = len(values), np.random.default_rng(seed)
    is_other, ranks = (np.arange(n) >= len(cases)).astype(np.int32), np.arange(n, dtype=np.float32)
    sums = np.zeros((len(noises), draws))
    for chunk in chunks(draws, n):
        errors = random.standard_normal((chunk.stop - chunk.start, n), dtype=np.float32)
        errors *= values
        noisy = np.empty_like(errors)
        bits = noisy.view(np.int32)
        for level in np.flatnonzero(noises).tolist():
            np.multiply(errors, np.float32(noises[level]), out=noisy)
            noisy += values
            bits &= ~1
            bits |= is_other
            noisy.sort()
            bits &= 1
            sums[level, chunk] = np.einsum("ij,j->i", bits.astype(np.float32), ranks)
    aucs = (sums - len(others) * (len(others) - 1) / 2) / (len(cases) * len(others))
    aucs[np.equal(noises, 0)] = auc(cases, others).value
    return aucs.clip(0, 1)
