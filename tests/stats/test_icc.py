"""ICCs, the CCC and limits of agreement."""

from itertools import combinations

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from apps.stats import concordance, differences, icc
from tests.stats.tables import MINI_WRIGHT, SHROUT_FLEISS, WRIGHT, long_form, plain_jackknife

ICCS = ("icc_oneway", "icc_agreement", "icc_consistency")


def measurements(seed, cases, readers):
    random = np.random.default_rng(seed)
    return random.normal(50, 10, (cases, 1)) + random.normal(0, 2, readers) + random.normal(0, 5, (cases, readers))


def ours(table, subjects=None):
    case, _, value = long_form(table)
    return [icc.oneway(case, value, subjects), *icc.twoway(table, subjects)]


def theirs(table):
    frame = pd.DataFrame(dict(zip(("case", "reader", "value"), long_form(table), strict=True)))
    with pytest.MonkeyPatch.context() as patch:
        for option in [name for name in pingouin.options if name.startswith("round")]:
            patch.setitem(pingouin.options, option, None)
        found = pingouin.intraclass_corr(frame, "case", "reader", "value").iloc[:3]
    return found["ICC"].to_numpy(), np.array(found.filter(like="CI").iloc[:, 0].tolist())


def plain_ccc(table):
    shared = total = 0
    for first, second in combinations(table.T, 2):
        x, y = (reads[~np.isnan(first + second)] for reads in (first, second))
        if len(x) >= 2:
            shared += len(x) * 2 * np.cov(x, y, bias=True)[0, 1]
            total += len(x) * (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    return shared / total


@pytest.mark.validates(*ICCS, oracle="Shrout and Fleiss 1979, table 4", tolerance=0.005)
def test_shrout_and_fleiss_example():
    assert [found.value for found in ours(SHROUT_FLEISS)] == pytest.approx([0.17, 0.29, 0.71], abs=0.005)


@pytest.mark.validates(*ICCS, oracle="pingouin, with F intervals", tolerance=1e-9)
@pytest.mark.parametrize("table", [SHROUT_FLEISS, measurements(1, 40, 2), measurements(2, 25, 5)])
def test_iccs_and_their_intervals(table):
    values, intervals = theirs(table)
    assert [found.value for found in ours(table)] == pytest.approx(values, abs=1e-9)
    assert np.array([(found.low, found.high) for found in ours(table)]) == pytest.approx(intervals, abs=1e-9)


@pytest.mark.validates(*ICCS, oracle="A leave-one-subject-out loop over pingouin", tolerance=1e-9)
def test_repeated_visits_get_the_jackknife():
    table, subjects = measurements(3, 24, 3), np.arange(24) // 4
    low, high = plain_jackknife(lambda kept: theirs(table[kept])[0], subjects)
    assert [found.low for found in ours(table, subjects)] == pytest.approx(low, abs=1e-9)
    assert [found.high for found in ours(table, subjects)] == pytest.approx(high, abs=1e-9)


@pytest.mark.validates("icc_oneway", oracle="SciPy's one-way F, on unbalanced reads", tolerance=1e-9)
def test_unbalanced_oneway():
    table = measurements(4, 30, 4)
    table[::2, 0] = table[::3, 1] = np.nan
    sizes = (~np.isnan(table)).sum(axis=1)
    k = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / 29
    f = stats.f_oneway(*(row[~np.isnan(row)] for row in table)).statistic
    case, _, value = long_form(table)
    assert icc.oneway(case, value).value == pytest.approx((f - 1) / (f + k - 1), abs=1e-9)


@pytest.mark.validates("ccc", oracle="Lin's formulas (1989, corrected 2000), written out", tolerance=1e-9)
def test_ccc_and_lins_interval():
    x, y = np.array(WRIGHT, float), np.array(MINI_WRIGHT, float) + 40
    r, c, u = np.corrcoef(x, y)[0, 1], plain_ccc(np.column_stack([x, y])), (x - y).mean() / np.sqrt(x.std() * y.std())
    variance = (
        (1 - r**2) * c**2 / ((1 - c**2) * r**2)
        + 2 * c**3 * (1 - c) * u**2 / (r * (1 - c**2) ** 2)
        - c**4 * u**4 / (2 * r**2 * (1 - c**2) ** 2)
    ) / 15
    found = concordance.lin(x, y)
    assert found.value == pytest.approx(c, abs=1e-9)
    assert (found.low, found.high) == pytest.approx(
        np.tanh(stats.norm.interval(0.95, np.arctanh(c), variance**0.5)), abs=1e-9
    )


@pytest.mark.validates("ccc", oracle="Plain loops over reader pairs and over subjects", tolerance=1e-9)
def test_overall_ccc_with_missing_reads():
    table, subjects = measurements(5, 36, 4), np.arange(36) // 3
    table[::2, 0] = table[:34, 3] = np.nan  # the last reader shares two cases with some, and one with another
    found = concordance.overall(*long_form(table), subjects)
    assert found.value == pytest.approx(plain_ccc(table), abs=1e-9)
    assert (found.low, found.high) == pytest.approx(
        plain_jackknife(lambda kept: plain_ccc(table[kept]), subjects), abs=1e-9
    )


@pytest.mark.validates(
    "bias", "loa_low", "loa_high", oracle="Bland and Altman 1986: mean −2.1, SD 38.8", tolerance=0.15
)
def test_bland_and_altmans_example():
    bias, low, high = differences.limits_of_agreement(WRIGHT, MINI_WRIGHT)
    assert (bias.value, bias.low, bias.high) == pytest.approx((-2.1, -22.0, 17.8), abs=0.15)
    assert (low.value, high.value) == pytest.approx((-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8), abs=0.15)


@pytest.mark.validates("bias", "loa_high", oracle="A leave-one-subject-out loop over NumPy", tolerance=1e-9)
def test_limits_for_repeated_visits():
    (first, second), subjects = measurements(6, 40, 2).T, np.arange(40) // 4
    gaps, same = first - second, np.positive
    bias, _, high = differences.limits_of_agreement(first, second, subjects)
    assert (bias.low, bias.high) == pytest.approx(
        plain_jackknife(lambda kept: gaps[kept].mean(), subjects, same, same), abs=1e-9
    )
    upper = plain_jackknife(lambda kept: gaps[kept].mean() + 1.96 * gaps[kept].std(ddof=1), subjects, same, same)
    assert (high.low, high.high) == pytest.approx(upper, abs=1e-9)


def test_identical_measurements_are_undefined_and_nan_is_refused():
    assert [found.value for found in ours(np.full((5, 2), 0.1))] == [None] * 3
    assert concordance.lin([0.1] * 5, [0.1] * 5).value is None
    with pytest.raises(ValueError, match="finite"):
        icc.twoway([[1, np.nan], [2, 3]])
