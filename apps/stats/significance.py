"""Two-sided tests, as R runs them by default. Each gives its p-value as an estimate's value.

A study asks for thousands of these on small groups, where `scipy.stats` spends most of its time on checking arguments.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from apps.stats.estimate import Estimate, Floats, undefined

#: Below this many values, and without ties, a rank test is exact.
EXACT_BELOW = 50
TOO_FEW = "There are too few subjects for this test."
NO_VARIATION = "The values don't vary, so there is nothing to test."


def _p(value: float, n: int, name: str) -> Estimate:
    return Estimate(min(float(value), 1.0), n=n, subjects=n, method=name)


def _varies(values: Floats) -> bool:
    return bool(values.max() - values.min() > 1e-9 * np.abs(values).max())


def _obstacle(values: Floats, fewest: int) -> Estimate | None:
    n = len(values)
    if n >= fewest and _varies(values):
        return None
    return undefined(TOO_FEW if n < fewest else NO_VARIATION, n, n)


def _on_paper(values: Floats) -> Floats:
    """Differences that are equal on paper then tie, so that their last bits don't decide whether a test is exact."""
    return values.round(8)


def _ranks(values: Floats) -> tuple[Floats, float]:
    """Mid-ranks, and Σ(t³ − t) over ties."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position], float((counts.astype(float) ** 3 - counts).sum())


def _t_tails(t: float, df: float) -> float:
    return 2 * special.stdtr(df, -abs(t))


def _corrected_normal(deviation: float, variance: float) -> float:
    return 2 * special.ndtr(-max(abs(deviation) - 0.5, 0) / math.sqrt(variance))


def t_test(differences: Floats) -> Estimate:
    """Whether the mean is 0."""
    if obstacle := _obstacle(differences, 2):
        return obstacle
    n = len(differences)
    return _p(_t_tails(differences.mean() / differences.std(ddof=1) * math.sqrt(n), n - 1), n, "t test")


def tost(differences: Floats, margin: float) -> Estimate:
    """Whether the mean lies within ± `margin`: the larger p of two one-sided t tests (Schuirmann 1987)."""
    if obstacle := _obstacle(differences, 2):
        return obstacle
    n = len(differences)
    t = (abs(differences.mean()) - margin) / differences.std(ddof=1) * math.sqrt(n)
    return _p(special.stdtr(n - 1, t), n, "Two one-sided t tests")


@cache
def _signed_rank_cdf(n: int) -> Floats:
    ways = np.zeros(n * (n + 1) // 2 + 1)
    ways[0] = 1
    for rank in range(1, n + 1):
        ways[rank:] += ways[:-rank].copy()
    return ways.cumsum() / 2.0**n


def signed_rank(differences: Floats) -> Estimate:
    """Wilcoxon's test of whether the differences centre on 0. Zeros are dropped."""
    used, total = differences[_on_paper(differences) != 0], len(differences)
    n = len(used)
    if not n:
        return undefined(NO_VARIATION if total else TOO_FEW, total, total)
    ranks, ties = _ranks(_on_paper(np.abs(used)))
    positive, most = ranks[used > 0].sum(), n * (n + 1) / 2
    if n < EXACT_BELOW and not ties and n == total:
        return _p(2 * _signed_rank_cdf(n)[int(min(positive, most - positive))], n, "Wilcoxon signed-rank test; exact")
    p = _corrected_normal(positive - most / 2, most * (2 * n + 1) / 12 - ties / 48)
    return _p(p, total, "Wilcoxon signed-rank test; normal approximation")


def normality(values: Floats) -> Estimate:
    """Kolmogorov–Smirnov, against the normal distribution with the sample's own mean and SD."""
    if obstacle := _obstacle(values, 3):
        return obstacle
    n = len(values)
    gaps = special.ndtr((np.sort(values) - values.mean()) / values.std(ddof=1)) - np.arange(n) / n
    distance = max(gaps.max(), 1 / n - gaps.min())
    if n >= 2 * EXACT_BELOW:
        return _p(special.kolmogorov(math.sqrt(n) * distance), n, "Kolmogorov–Smirnov test; asymptotic")
    return _p(max(1 - _kolmogorov_cdf(n, distance), 0), n, "Kolmogorov–Smirnov test; exact")


def _kolmogorov_cdf(n: int, distance: float) -> float:
    """By Durbin's matrix (Marsaglia, Tsang and Wang 2003). Below n = 100 nothing overflows."""
    k = int(n * distance) + 1
    size, h = 2 * k - 1, k - n * distance
    steps = np.subtract.outer(np.arange(size), np.arange(size)) + 1
    matrix, powers = np.ones((size, size)), h ** np.arange(1, size + 1)
    matrix[:, 0] -= powers
    matrix[-1] -= powers[::-1]
    matrix[-1, 0] += max(2 * h - 1, 0) ** size
    matrix *= special.rgamma(steps + 1)
    return np.linalg.matrix_power(matrix, n)[k - 1, k - 1] * (math.factorial(n) / n**n)


def welch(first: Floats, second: Floats) -> Estimate:
    """Whether two groups' means differ, without assuming equal variances."""
    n = len(first) + len(second)
    if min(len(first), len(second)) < 2:
        return undefined(TOO_FEW, n, n)
    if not (_varies(first) or _varies(second)):
        return undefined(NO_VARIATION, n, n)
    one, other = first.var(ddof=1) / len(first), second.var(ddof=1) / len(second)
    df = (one + other) ** 2 / (one**2 / (len(first) - 1) + other**2 / (len(second) - 1))
    return _p(_t_tails((first.mean() - second.mean()) / math.sqrt(one + other), df), n, "Welch's t test")


@cache
def _rank_sum_cdf(smaller: int, larger: int) -> Floats:
    """From the Gaussian binomial coefficient, in whole numbers, since its terms cancel."""
    ways = np.zeros(smaller * larger + 1, dtype=object)
    ways[0] = 1
    for step in range(1, smaller + 1):
        ways[larger + step :] -= ways[: -(larger + step)].copy()
        for start in range(step):
            ways[start::step] = ways[start::step].cumsum()
    return (ways.cumsum() / math.comb(smaller + larger, smaller)).astype(float)


def rank_sum(first: Floats, second: Floats) -> Estimate:
    """Wilcoxon's (Mann and Whitney's) test of whether one group's values tend to be larger."""
    both, sizes = np.concatenate([first, second]), sorted((len(first), len(second)))
    n, most = len(both), sizes[0] * sizes[1]
    ranks, ties = _ranks(_on_paper(both))
    if not most or ties == n**3 - n:
        return undefined(NO_VARIATION if most else TOO_FEW, n, n)
    wins = ranks[: len(first)].sum() - len(first) * (len(first) + 1) / 2
    if sizes[1] < EXACT_BELOW and not ties:
        return _p(2 * _rank_sum_cdf(*sizes)[int(min(wins, most - wins))], n, "Wilcoxon rank-sum test; exact")
    p = _corrected_normal(wins - most / 2, most / 12 * (n + 1 - ties / (n * (n - 1))))
    return _p(p, n, "Wilcoxon rank-sum test; normal approximation")


def _between_and_total(values: Floats, groups: Sequence[Floats]) -> tuple[float, float]:
    """Sums of squares of `values`, which are laid out as the groups are, end to end."""
    sizes, centred = np.array([len(group) for group in groups]), values - values.mean()
    return float((np.add.reduceat(centred, sizes.cumsum() - sizes) ** 2 / sizes).sum()), float((centred**2).sum())


def anova(groups: Sequence[Floats]) -> Estimate:
    """Classic one-way analysis of variance, of two or more groups with none empty."""
    values, k = np.concatenate(groups), len(groups)
    if obstacle := _obstacle(values, k + 1):
        return obstacle
    n = len(values)
    between, total = _between_and_total(values, groups)
    return _p(special.betainc((n - k) / 2, (k - 1) / 2, max(1 - between / total, 0)), n, "One-way ANOVA")


def kruskal(groups: Sequence[Floats]) -> Estimate:
    """The Kruskal–Wallis test, of two or more groups with none empty."""
    ranks, k = _ranks(_on_paper(np.concatenate(groups)))[0], len(groups)
    if obstacle := _obstacle(ranks, k + 1):
        return obstacle
    n = len(ranks)
    between, total = _between_and_total(ranks, groups)
    return _p(special.chdtrc(k - 1, (n - 1) * between / total), n, "Kruskal–Wallis test")


def correlation(first: Floats, second: Floats) -> Estimate:
    """Pearson's r, without an interval."""
    if obstacle := _obstacle(first, 3) or _obstacle(second, 3):
        return obstacle
    x, y = first - first.mean(), second - second.mean()
    r = float(x @ y / math.sqrt((x @ x) * (y @ y)))
    return Estimate(min(max(r, -1.0), 1.0), n=len(x), subjects=len(x), method="Correlation")


def pitman(first: Floats, second: Floats) -> tuple[Estimate, Estimate]:
    """Whether paired values differ in variance: p, and Spearman's ρ, which is positive if the second vary more.

    As in R's `cor.test` and SciPy's `spearmanr`, the sums and differences are ranked as computed.
    """
    sums, differences = second + first, second - first
    obstacle = _obstacle(_on_paper(sums), 3) or _obstacle(_on_paper(differences), 3)
    rho = obstacle or correlation(_ranks(sums)[0], _ranks(differences)[0])
    if rho.value is None:
        return rho, rho
    return _p(special.betainc((rho.n - 2) / 2, 0.5, 1 - rho.value**2), rho.n, "Pitman's test, by Spearman's ρ"), rho


def fisher_z(first: Estimate, second: Estimate) -> Estimate:
    """Whether two correlations differ, taking them as independent."""
    n = min(first.n, second.n)
    if n < 4:
        return undefined(TOO_FEW, n, n)
    if first.value is None or second.value is None or max(abs(first.value), abs(second.value)) > 1 - 1e-12:
        return undefined("One of the two correlations is perfect or undefined.", n, n)
    z = (math.atanh(first.value) - math.atanh(second.value)) / math.sqrt(1 / (first.n - 3) + 1 / (second.n - 3))
    return _p(2 * special.ndtr(-abs(z)), n, "Fisher's z test")
