import krippendorff as peer
import numpy as np
import pytest
from scipy import stats

from apps.stats import concordance, icc, kappa, krippendorff, raw_agreement

# Krippendorff K, Computing Krippendorff's alpha-reliability, 2011: four observers, with 0 for a missing value.
OBSERVERS = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, 0, 0],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, 0],
        [0, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1],
    ]
)


def panel_of(table, levels, subjects=None):
    case, reader = np.nonzero(table.T)
    return kappa.Panel(case, table[reader, case] - 1, levels, subjects)


def alphas(table, subjects=None):
    panel = panel_of(table, 5, subjects)
    return {
        "nominal": krippendorff.categorical(panel, ordinal=False),
        "ordinal": krippendorff.categorical(panel, ordinal=True),
        "interval": krippendorff.measured(panel.case, panel.category, subjects),
    }


@pytest.mark.validates("krippendorff_alpha", oracle="Krippendorff 2011, four observers", tolerance=5e-4)
def test_alpha_matches_krippendorffs_example():
    assert [found.value for found in alphas(OBSERVERS).values()] == pytest.approx([0.743, 0.815, 0.849], abs=5e-4)


@pytest.mark.validates(
    "krippendorff_alpha", oracle="krippendorff.alpha, in a leave-one-subject-out loop", tolerance=1e-9
)
def test_alphas_interval_is_the_jackknife_by_subject():
    subjects = np.arange(11) // 2
    with_gaps = np.where(OBSERVERS, OBSERVERS, np.nan)
    for scale, found in alphas(OBSERVERS, subjects).items():
        z = np.arctanh([peer.alpha(with_gaps[:, subjects != one], level_of_measurement=scale) for one in range(6)])
        centre, margin = (
            np.arctanh(peer.alpha(with_gaps, level_of_measurement=scale)),
            stats.t.ppf(0.975, 5) * np.sqrt(5 * z.var()),
        )
        assert (found.low, found.high) == pytest.approx(np.tanh([centre - margin, centre + margin]), abs=1e-9)


@pytest.mark.validates(
    "gwet_ac1", "percent_agreement", "category_agreement", oracle="Gwet 2008, table 3", tolerance=5e-5
)
def test_ac1_holds_up_where_kappa_collapses():
    table = np.repeat([[1, 1], [1, 2], [2, 1]], [118, 5, 2], axis=0).T
    panel = panel_of(table, 2)
    assert kappa.cohen(*(table - 1), np.eye(2)).value == pytest.approx(-0.0234, abs=5e-5)
    assert raw_agreement.gwet_ac1(panel).value == pytest.approx(0.9408, abs=5e-5)
    assert raw_agreement.percent(panel).value == pytest.approx(118 / 125)
    assert [raw_agreement.specific(panel, level).value for level in (0, 1)] == pytest.approx([236 / 243, 0])


def test_perfect_agreement_has_no_zero_width_interval():
    panel = panel_of(np.array([[1, 2, 2, 1, 2]] * 2), 2)
    for found in (
        raw_agreement.gwet_ac1(panel),
        raw_agreement.percent(panel),
        krippendorff.categorical(panel, ordinal=False),
    ):
        assert found.low < 0.7 < found.value == found.high == 1


@pytest.mark.validates(
    "pearson_r", "scale_shift", "location_shift", oracle="scipy.stats.pearsonr; Lin 1989's identity", tolerance=1e-9
)
def test_the_shifts_explain_the_gap_between_r_and_the_ccc():
    random = np.random.default_rng(1)
    x = random.normal(50, 10, 40)
    y = 1.3 * x + random.normal(0, 4, 40)
    r, scale, location = concordance.components(x, y)
    known = stats.pearsonr(x, y)
    assert (r.value, r.low, r.high) == pytest.approx((known.statistic, *known.confidence_interval()), abs=1e-9)
    assert scale.value == pytest.approx(x.std() / y.std())
    assert location.value < 0
    accuracy = 2 / (scale.value + 1 / scale.value + location.value**2)
    assert r.value * accuracy == pytest.approx(concordance.lin(x, y).value, abs=1e-9)


def test_leaving_each_case_out_matches_a_plain_loop():
    table = np.random.default_rng(2).normal(size=(8, 2)) + np.arange(8)[:, None]
    loop = [icc.oneway(np.arange(14) // 2, np.delete(table, case, axis=0).ravel()).value for case in range(8)]
    assert icc.oneway_without_each(np.arange(16) // 2, table.ravel())[1] == pytest.approx(loop)


def test_kappas_interval_covers_near_perfect_agreement():
    random = np.random.default_rng(3)
    truth = random.integers(0, 2, (400, 200))
    flipped = truth ^ (random.random(truth.shape) < 0.02)  # kappa is 1 − 0.02 / 0.5
    found = [kappa.cohen(a, b, np.eye(2)) for a, b in zip(truth, flipped, strict=True)]
    assert np.mean([one.low <= 0.96 <= one.high for one in found]) >= 0.93


@pytest.mark.parametrize("subjects", [None, np.arange(12) // 3])
def test_a_complete_table_gives_the_same_one_way_icc_as_its_long_form(subjects):
    table = np.random.default_rng(4).normal(size=(12, 3)) + np.arange(12)[:, None] + [0, 1, 3]
    wide, long = icc.of_table(table, subjects).oneway, icc.oneway(np.arange(36) // 3, table.ravel(), subjects)
    assert (wide.value, wide.low, wide.high) == pytest.approx((long.value, long.low, long.high))
