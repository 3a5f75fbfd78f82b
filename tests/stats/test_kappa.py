import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

from apps.stats import kappa
from tests.stats.tables import YOUNG_CONKLIN, long_form, plain_jackknife, reads_in

KINDS = {"unweighted": None, "linear": "linear", "quadratic": "quadratic"}


def panel(seed, cases, readers, levels=4):
    random = np.random.default_rng(seed)
    truth = random.integers(levels, size=(cases, 1))
    return np.where(random.random((cases, readers)) < 0.65, truth, random.integers(levels, size=(cases, readers)))


@pytest.mark.validates("kappa", "weighted_kappa", oracle="statsmodels, on Young and Conklin's table", tolerance=1e-9)
@pytest.mark.parametrize("kind", KINDS)
def test_cohens_kappa_and_its_interval(kind):
    expected = cohens_kappa(YOUNG_CONKLIN, wt=KINDS[kind])
    found = kappa.cohen(*reads_in(YOUNG_CONKLIN), kappa.agreement_weights(4, kind))
    assert (found.value, found.low, found.high) == pytest.approx(
        (expected.kappa, expected.kappa_low, expected.kappa_upp), abs=1e-9
    )
    assert found.n == 321


@pytest.mark.validates("weighted_kappa", oracle="scikit-learn, with a declared level unused", tolerance=1e-12)
def test_an_unused_level_keeps_its_place_in_the_order():
    first, second = [0, 0, 1, 1, 3, 3], [0, 1, 1, 3, 3, 0]
    expected = cohen_kappa_score(first, second, labels=[0, 1, 2, 3], weights="quadratic")
    assert kappa.cohen(first, second, kappa.agreement_weights(4, "quadratic")).value == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.validates(
    "kappa", "weighted_kappa", oracle="A leave-one-subject-out loop over statsmodels", tolerance=1e-9
)
@pytest.mark.parametrize("kind", KINDS)
def test_repeated_visits_get_the_jackknife(kind):
    (first, second), subjects = panel(1, 120, 2).T, np.random.default_rng(2).integers(25, size=120) * 3

    def statistic(kept):
        return cohens_kappa(kappa.confusion(first[kept], second[kept], 4), wt=KINDS[kind], return_results=False)

    found = kappa.cohen(first, second, kappa.agreement_weights(4, kind), subjects)
    assert (found.low, found.high) == pytest.approx(plain_jackknife(statistic, subjects), abs=1e-9)


@pytest.mark.validates("kappa", oracle="statsmodels' Fleiss's kappa, in a leave-one-subject-out loop", tolerance=1e-9)
def test_fleiss_kappa_and_its_interval():
    table, subjects = panel(3, 60, 5), np.arange(60) // 3
    case, _, value = long_form(table.astype(float))
    found = kappa.fleiss(case, value.astype(int), kappa.agreement_weights(4), subjects)

    def statistic(kept):
        return fleiss_kappa(aggregate_raters(table[kept], 4)[0])

    assert found.value == pytest.approx(statistic(slice(None)), abs=1e-9)
    assert (found.low, found.high) == pytest.approx(plain_jackknife(statistic, subjects), abs=1e-9)


def test_fleiss_kappa_with_a_missing_read():
    # Cases AAA, AB and BBB: agreement is (1 + 0 + 1) / 3, and each share (1 + 1/2) / 3, so chance is 1/2.
    found = kappa.fleiss([0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 1, 1], kappa.agreement_weights(2))
    assert found.value == pytest.approx((2 / 3 - 1 / 2) / (1 / 2))


def test_kappa_is_undefined_where_nothing_varies():
    weights = kappa.agreement_weights(3)
    for found in (
        kappa.cohen([1, 1], [1, 1], weights),
        kappa.fleiss([0, 0], [1, 1], weights),
        kappa.cohen([], [], weights),
    ):
        assert found.value is None
        assert found.reason


def test_perfect_agreement_has_an_interval_that_narrows_with_more_subjects():
    few, many = (kappa.cohen(*[np.arange(n) % 3] * 2, kappa.agreement_weights(3)) for n in (6, 300))
    assert few.value == few.high == many.value == 1
    assert few.low < 0.6
    assert 0.9 < many.low < 1


@pytest.mark.parametrize("bad", [[0, 3], [-1, 0], [0.5, 1]])
def test_a_category_outside_the_scale_is_refused(bad):
    with pytest.raises(ValueError, match="Categories"):
        kappa.cohen(bad, [0, 1], kappa.agreement_weights(3))


def test_the_interval_keeps_its_coverage_with_a_few_disagreements_where_the_textbooks_loses_it():
    truth, random = 0.9, np.random.default_rng(3)
    tables = random.multinomial(100, [0.475, 0.025, 0.025, 0.475], 600)
    ours = [kappa.cohen(*np.divmod(np.repeat(np.arange(4), table), 2), np.eye(2)) for table in tables]
    textbook = [cohens_kappa(table.reshape(2, 2)) for table in tables]
    assert np.mean([one.kappa_low <= truth <= one.kappa_upp for one in textbook]) < 0.9
    assert np.mean([one.low <= truth <= one.high for one in ours]) >= 0.93
