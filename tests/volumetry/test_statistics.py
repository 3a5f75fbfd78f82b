import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.power import NormalIndPower

from apps.stats import enrichment, roc, sample_size, significance


def sample(n, seed, decimals=6, shift=0.3):
    return np.random.default_rng(seed).normal(shift, 1, n).round(decimals)


@pytest.mark.parametrize(("n", "decimals"), [(5, 6), (26, 6), (49, 6), (50, 6), (30, 1), (150, 0)])
def test_rank_tests_are_exact_where_r_is(n, decimals):
    x, y = sample(n, 1, decimals), sample(n - 2, 2, decimals, 0)
    method = "exact" if n < 50 and decimals == 6 else "asymptotic"
    signed = stats.wilcoxon(x, method=method, correction=True)
    assert significance.signed_rank(x).value == pytest.approx(signed.pvalue, rel=1e-9)
    assert significance.rank_sum(x, y).value == pytest.approx(stats.mannwhitneyu(x, y, method=method).pvalue, rel=1e-9)
    assert significance.kruskal([x, y, y[:2]]).value == pytest.approx(stats.kruskal(x, y, y[:2]).pvalue, rel=1e-9)


@pytest.mark.parametrize("n", [3, 10, 60, 99, 100])
def test_kolmogorov_smirnov_matches_scipy(n):
    for x in (sample(n, 3), np.exp(3 * sample(n, 4))):
        expected = stats.kstest(stats.zscore(x, ddof=1), "norm", method="exact" if n < 100 else "asymp")
        assert significance.normality(x).value == pytest.approx(expected.pvalue, abs=1e-9)


@given(*[st.lists(st.sampled_from([0, 0.1, 0.3 - 0.2, -5, 1e7]), min_size=1, max_size=6)] * 2)
def test_every_test_gives_a_probability_or_a_reason(first, second):
    x, y = np.array(first, float), np.array(second, float)
    found = [test(x) for test in (significance.t_test, significance.signed_rank, significance.normality)]
    found += [significance.welch(x, y), significance.rank_sum(x, y), significance.tost(x, 1)]
    found += [significance.anova([x, y]), significance.kruskal([x, y]), significance.pitman(x, x[::-1])[0]]
    assert all(test.reason if test.value is None else 0 <= test.value <= 1 for test in found)


def test_auc_and_its_curve_match_scikit_learn_with_ties():
    cases, others = sample(40, 1, 1, -1), sample(60, 2, 1)
    truth, scores = np.arange(100) < 40, -np.concatenate([cases, others])
    assert roc.auc(cases, others).value == pytest.approx(roc_auc_score(truth, scores))
    false, true, cutoffs = roc_curve(truth, scores, drop_intermediate=False)
    np.testing.assert_allclose(roc.curve(cases, others), [-cutoffs[1:], false[1:], true[1:]])


def test_each_noisy_auc_is_scikit_learns_on_the_same_draw():
    cases, others = np.sort(sample(30, 1, shift=9)), np.sort(sample(45, 2, shift=10))
    errors = np.random.default_rng(5).standard_normal((20, 75), dtype=np.float32)
    for noise, found in zip((0, 0.1, 3), roc.noisy_aucs(cases, others, (0, 0.1, 3), 20, 5), strict=True):
        noisy = np.concatenate([cases, others]) * (1 + noise * errors)
        np.testing.assert_allclose(found, [roc_auc_score(np.arange(75) < 30, -draw) for draw in noisy])


def test_noise_bands_are_a_plain_loops_on_the_same_draws():
    values, changes, cutoffs = np.sort(sample(80, 1, shift=10)), sample(80, 2, 0, -2), np.array([1, 9.5, 10, 12])
    noisy = values * (1 + 0.03 * np.random.default_rng(5).standard_normal((900, 80)))
    effects = np.array([[(c := changes[draw <= cut]).mean() / c.std(ddof=1) for cut in cutoffs[1:]] for draw in noisy])
    mean, sd = enrichment.noise_bands(values, changes, cutoffs, 0.03, 900, 5)
    np.testing.assert_allclose([mean[1:], sd[1:]], [effects.mean(axis=0), effects.std(axis=0, ddof=1)])
    assert np.isnan([mean[0], sd[0]]).all()


def test_the_draws_are_never_all_in_memory():
    values = sample(3000, 1, shift=10)
    tracemalloc.start()
    roc.noisy_aucs(values[:1000], values[1000:], [0.05], 2000, 1)
    enrichment.noise_bands(values, values, np.array([9.0, 10]), 0.05, 1000, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6  # either's draws would take 24 MB


@pytest.mark.parametrize(("effect", "power", "alpha"), [(-0.72, 0.8, 0.05), (1.1, 0.9, 0.01)])
def test_sample_size_matches_statsmodels(effect, power, alpha):
    expected = NormalIndPower().solve_power(abs(effect) * 0.25, power=power, alpha=alpha / 2, alternative="larger")
    assert sample_size.per_arm(effect, 0.25, power, alpha) == np.ceil(expected)
    assert sample_size.per_arm(0, 0.25, power, alpha) is None
