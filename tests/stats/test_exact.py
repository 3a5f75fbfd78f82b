import numpy as np
import pytest
from scipy import stats

from apps.stats import agreement_size, exact, rates


def test_the_tests_match_scipys():
    assert exact.at_most(24, 81, 0.5) == pytest.approx(stats.binomtest(24, 81, alternative="less").pvalue)
    assert exact.at_least(30, 90, 0.2) == pytest.approx(stats.binomtest(30, 90, 0.2, alternative="greater").pvalue)
    assert exact.two_sided(24, 81, 0.5) == pytest.approx(stats.binomtest(24, 81).pvalue)
    assert exact.fisher_greater(9, 12, 4, 15) == pytest.approx(stats.fisher_exact([[9, 3], [4, 11]], "greater").pvalue)


def test_nothing_observed_is_no_evidence():
    assert exact.two_sided(0, 0, 0) == exact.fisher_greater(0, 0, 0, 0) == 1


@pytest.mark.parametrize("chance", [0, 0.1, 0.5, 1])
def test_a_count_is_outside_the_limits_just_when_its_test_says_so(chance):
    for n in (1, 8, 60):
        [low], [high] = exact.limits(np.array([n]), chance, 0.025)
        counts = np.arange(n + 1)
        assert list(counts / n < low) == list(stats.binom.cdf(counts, n, chance) < 0.025)
        assert list(counts / n > high) == list(stats.binom.sf(counts - 1, n, chance) < 0.025)


@pytest.mark.validates(
    "direction_drift", "endorsement_drift", oracle="Newcombe 1998, table II, 56/70 − 48/80", tolerance=5e-5
)
def test_the_difference_of_two_shares_has_newcombes_interval():
    found = rates.difference(np.arange(70) < 56, np.arange(80) < 48)
    assert (found.value, found.low, found.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_sample_sizes_match_worked_examples():
    # Two even levels: the variance is 1 − κ², so n = (1.96 √0.84 + 0.8416 √0.36)² / 0.4² and 4 × 1.96² × 0.36 / 0.2².
    even = agreement_size.for_kappa([1, 1])
    assert (agreement_size.to_tell_apart(even, 0.4, 0.8, 0.8), agreement_size.for_width(even, 0.8, 0.2)) == (34, 139)
    # (2.8016 / (atanh 0.8 − atanh 0.4))² = 17.2, and then 2 more for the CCC or 1 for the ICC.
    assert agreement_size.to_tell_apart(agreement_size.for_ccc(), 0.4, 0.8, 0.8) == 20
    assert agreement_size.to_tell_apart(agreement_size.for_icc(2), 0.4, 0.8, 0.8) == 19
