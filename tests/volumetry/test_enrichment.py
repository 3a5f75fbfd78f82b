import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.volumetry.study import Analysed, papers, scans


def totals():
    """The study with one row for each scan, which takes a third of the time."""
    left, right = papers()["volumes"][::2], papers()["volumes"][1::2]
    both = [a | {"side": "total", "volume": a["volume"] + b["volume"]} for a, b in zip(left, right, strict=True)]
    return papers() | {"volumes": both}


def analysed(**rows):
    return Analysed("enrichment", **totals() | rows)


def changed(dataset, **cells):
    return {dataset: [row | cells for row in totals()[dataset]]}


@pytest.fixture(scope="module")
def found():
    return analysed()


@pytest.fixture(scope="module")
def people():
    volumes = pd.DataFrame(totals()["volumes"]).set_index(["field_strength", "repeat", "subject"]).sort_index()
    table = pd.DataFrame(papers()["subjects"]).set_index("subject").join(volumes.loc["1.5", 1][["volume", "icv"]])
    for name, scan in (("retest", ("1.5", 2)), ("field", ("3", 1))):
        table[name] = 200 * (table["volume"] - volumes["volume"][scan]) / (table["volume"] + volumes["volume"][scan])
    table["change"] = pd.DataFrame(papers()["outcomes"]).groupby("subject")["value"].agg(lambda v: v.diff().sum())
    controls = table[table["diagnosis"] == "CN"]
    table.attrs["slopes"] = slopes = smf.ols("volume ~ age + icv", controls).fit().params[["age", "icv"]].to_dict()
    table["adjusted"] = table["volume"] - sum(b * (table[name] - controls[name].mean()) for name, b in slopes.items())
    return table


@pytest.fixture(scope="module")
def targets(people):
    return people[people["diagnosis"] == "MCI"]


def cutoff(people, percentile):
    return people["adjusted"][people["diagnosis"] == "CN"].quantile(percentile / 100)


@pytest.mark.validates(
    *("age_slope", "icv_slope", "enrichment_cutoff", "pass_rate", "effect_size", "enrichment_noise_pct"),
    oracle="statsmodels OLS and pandas",
    tolerance=1e-6,
)
def test_cutoffs_and_effect_sizes(found, people, targets):
    slopes = people.attrs["slopes"]
    assert [found.value("age_slope"), found.value("icv_slope")] == pytest.approx([slopes["age"], slopes["icv"] * 1000])
    assert found.value("effect_size", "MMSE") == pytest.approx(targets["change"].mean() / targets["change"].std())
    for percentile in (1, 25, 50):
        at, limit = ("percentile", str(percentile)), cutoff(people, percentile)
        change = targets["change"][targets["adjusted"] <= limit]
        assert found.value("enrichment_cutoff", "", *at) == pytest.approx(limit)
        assert found.value("enrichment_cutoff", "", *at, "M/hippocampus/mean") == pytest.approx(limit / 2)
        assert found.value("pass_rate", "", *at) == len(change) / 36
        assert found.value("effect_size", "MMSE", *at) == pytest.approx(change.mean() / change.std())
    for basis in ("retest", "field"):
        assert found.value("enrichment_noise_pct", basis) == pytest.approx(targets[basis].std())


@pytest.mark.validates(
    *("noise_effect_size", "noise_effect_size_sd", "eligibility_change", "eligibility_loss"),
    oracle="A plain simulation with other draws",
    tolerance=0.01,
)
def test_noise_moves_subjects_across_the_cutoff(found, people, targets):
    adjusted, at = targets["adjusted"].to_numpy(), ("percentile", "25")
    noisy = adjusted * (1 + np.random.default_rng(0).normal(0, targets["retest"].std() / 100, (4000, 36)))
    passed, before = noisy <= cutoff(people, 25), adjusted <= cutoff(people, 25)
    changes = np.where(passed, targets["change"], np.nan)
    effects = np.nanmean(changes, axis=1) / np.nanstd(changes, axis=1, ddof=1)
    assert found.value("noise_effect_size", "MMSE", *at) == pytest.approx(effects.mean(), abs=0.01)
    assert found.value("noise_effect_size_sd", "MMSE", *at) == pytest.approx(effects.std(), rel=0.08)
    assert found.value("eligibility_change", "retest", *at) == pytest.approx((passed != before).mean(), abs=0.003)
    assert found.value("eligibility_loss", "retest", *at) == pytest.approx(1 - passed[:, before].mean(), abs=0.003)


@pytest.mark.validates(
    *("conversion_auc", "conversion_rate", "noise_auc", "noise_auc_sd"),
    oracle="scikit-learn roc_auc_score; DeLong's pairwise form; the mean under noise in closed form",
    tolerance=0.003,
)
@pytest.mark.parametrize("month", [12, 24, 36])
def test_conversion(found, targets, month):
    known = targets[targets["conversion_month"].notna() | (targets["followup_month"] >= month)]
    converted, basis = known["conversion_month"] <= month, str(month)
    cases, others = known["adjusted"][converted].to_numpy()[:, None], known["adjusted"][~converted].to_numpy()
    result, wins = found("conversion_auc", basis), cases < others
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / len(cases) + wins.mean(axis=0).var(ddof=1) / len(others))
    area = roc_auc_score(converted, -known["adjusted"])
    assert (result.value, result.low, result.n) == pytest.approx((area, area - 1.96 * error, len(known)))
    assert (result.excluded, found.value("conversion_rate", basis)) == (36 - len(known), converted.mean())
    assert [found.value(key, basis, "noise", "0") for key in ("noise_auc", "noise_auc_sd")] == pytest.approx([area, 0])
    for labels, noise in ((("noise", "10"), 0.1), (("measured_noise", "field"), targets["field"].std() / 100)):
        mean = stats.norm.cdf((others - cases) / (noise * np.hypot(others, cases))).mean()
        assert found.value("noise_auc", basis, *labels) == pytest.approx(mean, abs=0.003)
    errors = [np.random.default_rng(at).normal(1, 0.1, (4000, *x.shape)) for at, x in enumerate((cases, others[None]))]
    spread = (cases * errors[0] < others * errors[1]).mean(axis=(1, 2)).std()
    assert found.value("noise_auc_sd", basis, "noise", "10") == pytest.approx(spread, abs=0.003)


def test_the_later_assessment_is_the_nearest_within_six_months_and_a_tie_takes_the_earlier():
    visits = [{0: 0, 21: 1, 27: 50}, {0: 0, 18: 50, 25: 2}, {0: 1, 30: 7}, {0: 0, 30.5: 50}, {24: 50}, {0: 0, 24: 50}]
    outcomes = [
        {"subject": f"{at:03}", "measure": "X", "month": month, "value": value}
        for at, own in enumerate(visits)
        for month, value in own.items()
    ]
    subjects = [{"subject": f"{at:03}", "diagnosis": "mci"} for at in range(6)]
    # The last subject's first scan failed, and the repeat doesn't stand in for it.
    result = analysed(subjects=subjects, outcomes=outcomes, volumes=scans(*[[3000]] * 5, [None, 3000]))(
        "effect_size", "X"
    )
    assert (result.value, result.n, result.excluded) == (pytest.approx(3 / np.sqrt(7)), 3, 3)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (changed("volumes", icv=None), "an ICV"),
        (changed("subjects", age=None), "an age"),
        (changed("subjects", age=70), "don't vary"),
        ({"volumetry_settings": [{"control": "Normal"}]}, "control diagnosis, Normal"),
    ],
)
def test_a_missing_input_is_named_and_the_rest_still_works(found, rows, words):
    lacking = analysed(**rows)
    assert words in lacking("enrichment_cutoff").reason
    assert words in lacking("conversion_auc", "24").reason
    assert lacking("effect_size", "MMSE") == found("effect_size", "MMSE")


def test_without_repeats_the_bands_need_a_given_noise():
    rows = {"volumes": totals()["volumes"][::4], **changed("subjects", conversion_month=None)}
    lacking, given = analysed(**rows), analysed(**rows, volumetry_settings=[{"noise_pct": 0}])
    at = ("MMSE", "percentile", "25")
    assert "repeated scan" in lacking("enrichment_noise_pct", "retest").reason
    assert "conversion month" in lacking("conversion_auc", "12").reason
    assert lacking("noise_effect_size", *at) is None
    assert given.value("noise_effect_size", *at) == pytest.approx(lacking.value("effect_size", *at))


def test_the_simulations_are_seeded_and_ignore_row_order(found):
    assert analysed(**{name: rows[::-1] for name, rows in totals().items()}).output == found.output
