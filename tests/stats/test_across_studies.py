"""Kaplan–Meier, Gehan's test, the funnel of sites and percentiles, against SciPy and simulation."""

import numpy as np
import pytest
from scipy import stats

from apps.stats import exact, gehan, site_funnel
from apps.stats.kaplan_meier import Curve
from apps.stats.percentiles import percentile


def waits(seed, n):
    random = np.random.default_rng(seed)
    return random.integers(1, 12, n).astype(float), random.random(n) < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_is_scipys(seed):
    times, censored = waits(seed, 30)
    curve = Curve.of(times, censored)
    expected = stats.ecdf(stats.CensoredData.right_censored(times, censored)).cdf.evaluate(curve.times)
    assert curve.ended == pytest.approx(expected)


def test_a_quartile_is_the_first_time_that_the_curve_reaches_it_or_none():
    assert Curve.of(range(1, 13), [False] * 12).quartiles == (3, 6, 9)
    assert Curve.of([2, 4, 30, 30, 30], [False, False, True, True, True]).quartiles == (4, None, None)
    assert Curve.of([], []).quartiles == (None, None, None)


@pytest.mark.parametrize(
    ("n", "k", "method"), [(9, 3, "exact"), (30, 22, "exact"), (80, 1, "exact"), (80, 30, "asymptotic")]
)
def test_with_nothing_censored_gehans_test_is_the_rank_sum_test(n, k, method):
    values = np.random.default_rng(n).normal(size=n) + (np.arange(n) < k)
    expected = stats.mannwhitneyu(values[:k], values[k:], method=method, use_continuity=False).pvalue
    assert gehan.p_value(gehan.scores(values, np.zeros(n)), np.arange(n) < k) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_with_censoring_and_ties_it_is_the_permutation_test_of_sure_wins(seed):
    times, censored = waits(seed, 10)
    surely_above = ~censored & ((times[:, None] > times) | (censored[:, None] & (times[:, None] == times)))
    scores = surely_above.sum(axis=1) - surely_above.sum(axis=0)
    assert list(gehan.scores(times, censored)) == list(scores)
    expected = stats.permutation_test((scores[:4], scores[4:]), lambda a, b: a.sum(), n_resamples=np.inf).pvalue
    assert gehan.p_value(scores, np.arange(10) < 4) == pytest.approx(expected)


def test_a_sites_chance_is_the_exact_binomial_one_and_the_limit_agrees_with_it():
    events = np.arange(41)
    chances = site_funnel.upper_tail(events / 40, 40, 0.1)
    assert chances == pytest.approx(stats.binom.sf(events - 1, 40, 0.1))
    limit = exact.limits(np.array([40.0]), 0.1, 0.01)[1]
    assert list(events / 40 > limit) == list(chances < 0.01)


def test_sites_that_are_alike_are_seldom_flagged_even_when_a_subjects_exams_go_together():
    random, subjects = np.random.default_rng(1), np.repeat(np.arange(200), 5)
    sites, flagged, naive = subjects // 10, 0, 0
    for _ in range(400):
        events = random.random(1000) < random.beta(0.25, 2, 200)[subjects]
        shares, effect = np.bincount(sites, events) / 50, site_funnel.design_effect(events, sites, subjects)
        flagged += site_funnel.upper_tail(shares, 50 / effect, events.mean()).min() < 0.05 / 20
        naive += site_funnel.upper_tail(shares, 50, events.mean()).min() < 0.05 / 20
    assert flagged / 400 < 0.05 < 0.2 < naive / 400


def test_a_medians_interval_covers_when_subjects_give_several_exams():
    random, subjects = np.random.default_rng(2), np.repeat(np.arange(30), 6)
    found = [percentile(random.normal(size=30)[subjects] + random.normal(size=180), 0.5, subjects) for _ in range(400)]
    assert 0.92 < np.mean([each.low <= 0 <= each.high for each in found]) < 0.98
    assert percentile([1, 2, 3], 0.9).low is None
