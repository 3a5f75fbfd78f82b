from datetime import date

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import ttost_paired

from tests.volumetry.study import TOTAL, Analysed, papers, scans

PAIRS = {
    "retest:1.5": [("1.5", 1), ("1.5", 2)],
    "retest:3": [("3", 1), ("3", 2)],
    "field:3-1.5": [("3", 1), ("1.5", 1)],
}
FIELD = "field:3-1.5"
SPREADS = [
    f"{sign}_diff{unit}{part}"
    for sign in ("signed", "unsigned")
    for unit in ("", "_pct")
    for part in ("", "_sd", "_q1", "_median", "_q3")
]


def in_both_units(*names):
    return [f"{name}{unit}_p" for name in names for unit in ("", "_mm3")]


def analysed(**rows):
    return Analysed("reproducibility", **rows)


@pytest.fixture(scope="module")
def found():
    return analysed(**papers())


def pairs(basis, sides=("left", "right")):
    """The study's pairs, worked out with a pivot table."""
    volumes = pd.DataFrame(papers()["volumes"]).query("subject != '000' and side in @sides")
    wide = volumes.pivot_table("volume", "subject", ["field_strength", "repeat"], "sum")
    table = wide[PAIRS[basis]].set_axis(["first", "second"], axis=1)
    table["mm3"] = table["first"] - table["second"]
    table["pct"] = 100 * table["mm3"] / table[["first", "second"]].mean(axis=1)
    vendors = volumes.groupby(["subject", "field_strength"])["vendor"].first().unstack()
    table["vendor"] = vendors[PAIRS[basis][0][0]]
    table["vendor_match"] = np.where(vendors["3"] == vendors["1.5"], "same", "different")
    table["days_45"] = np.where(table.index.astype(int) + 5 <= 45, "0-45", "over 45")
    return table.join(pd.DataFrame(papers()["subjects"]).set_index("subject")[["diagnosis", "site"]])


def iccs(table):
    long = pd.DataFrame(table).reset_index(drop=True).reset_index().melt("index")
    return pingouin.intraclass_corr(long, "index", "variable", "value")["ICC"].to_numpy()[1:3]


def wilcoxon(values):
    return stats.wilcoxon(values, method="exact" if len(values) < 50 else "asymptotic", correction=True).pvalue


def rank_sum(one, other):
    return stats.mannwhitneyu(one, other, method="exact" if max(len(one), len(other)) < 50 else "asymptotic").pvalue


def agree(found, expected, *labels, **more):
    assert {metric: found.value(metric, *labels, **more) for metric in expected} == pytest.approx(expected, rel=1e-8)


@pytest.mark.validates(
    *SPREADS,
    *in_both_units("bias", "bias_t", "normality"),
    *("first_volume", "first_volume_sd", "second_volume", "second_volume_sd", "loa_low_pct", "loa_high_pct"),
    *("rms_cv", "rms_cv_q1", "rms_cv_median", "rms_cv_q3", "r_squared", "tost_p"),
    oracle="pandas, SciPy, pingouin and statsmodels ttost_paired",
    tolerance=1e-8,
)
@pytest.mark.parametrize(
    ("basis", "by", "group"),
    [
        ("retest:1.5", "", ""),
        ("retest:3", "diagnosis", "AD"),
        (FIELD, "", ""),
        (FIELD, "vendor", "B"),
        (FIELD, "site", "S1"),
        (FIELD, "vendor_match", "same"),
        (FIELD, "days_45", "over 45"),
    ],
)
def test_the_papers_tables(found, basis, by, group):
    table = pairs(basis)
    table = table[table[by] == group] if by else table
    first, second, cv = table["first"], table["second"], table["pct"].abs() / np.sqrt(2)
    expected = {f"{scan}_volume": table[scan].mean() for scan in ("first", "second")}
    expected |= {f"{scan}_volume_sd": table[scan].std() for scan in ("first", "second")}
    for unit, test_unit, signed in (("", "_mm3", table["mm3"]), ("_pct", "", table["pct"])):
        for name, values in ((f"signed_diff{unit}", signed), (f"unsigned_diff{unit}", signed.abs())):
            parts = [f"{name}{part}" for part in ("", "_sd", "_q1", "_median", "_q3")]
            expected |= dict(zip(parts, values.describe()[["mean", "std", "25%", "50%", "75%"]], strict=True))
        expected[f"loa_low{unit}"], expected[f"loa_high{unit}"] = signed.mean() + np.array([-1.96, 1.96]) * signed.std()
        expected[f"bias{test_unit}_p"] = wilcoxon(signed)
        expected[f"bias_t{test_unit}_p"] = stats.ttest_1samp(signed, 0).pvalue
        expected[f"normality{test_unit}_p"] = stats.kstest(stats.zscore(signed, ddof=1), "norm").pvalue
    expected |= dict(zip(("rms_cv_q1", "rms_cv_median", "rms_cv_q3"), cv.quantile([0.25, 0.5, 0.75]), strict=True))
    expected |= {"rms_cv": np.sqrt((cv**2).mean()), "r_squared": first.corr(second) ** 2}
    margin = 0.05 * (first.mean() + second.mean()) / 2
    expected["tost_p"] = ttost_paired(first, second, -margin, margin)[0]
    expected["icc_agreement"], expected["icc_consistency"] = iccs(table[["first", "second"]])
    agree(found, expected, basis, by, group)
    assert found("rms_cv", basis, by, group).n == len(table)


@pytest.mark.validates(
    *in_both_units("anova", "kruskal", "kruskal_signed", "welch", "rank_sum"),
    *("anova_volume_p", "kruskal_volume_p"),
    oracle="SciPy f_oneway, kruskal, ttest_ind and mannwhitneyu",
    tolerance=1e-8,
)
def test_groups_are_compared_together_in_pairs_and_against_the_rest(found):
    table = pairs(FIELD)
    for by, kept in (("diagnosis", table), ("site", table[table["site"] != "Small"])):
        groups = [own for _, own in kept.groupby(by)]
        volumes = [own["first"] for own in groups]
        expected = {"anova_volume_p": stats.f_oneway(*volumes)[1], "kruskal_volume_p": stats.kruskal(*volumes)[1]}
        for unit, column in (("", "pct"), ("_mm3", "mm3")):
            expected[f"anova{unit}_p"] = stats.f_oneway(*(own[column] for own in groups)).pvalue
            expected[f"kruskal{unit}_p"] = stats.kruskal(*(own[column].abs() for own in groups)).pvalue
            expected[f"kruskal_signed{unit}_p"] = stats.kruskal(*(own[column] for own in groups)).pvalue
        agree(found, expected, FIELD, by)
    ad, same = table["diagnosis"] == "AD", table["vendor_match"] == "same"
    for labels, one, other in (
        (("diagnosis", "AD"), ad, ~ad),
        (("diagnosis", "AD|CN"), ad, table["diagnosis"] == "CN"),
        (("vendor_match", ""), same, ~same),
    ):
        for unit, values in (("", table["pct"]), ("_mm3", table["mm3"])):
            welch = stats.ttest_ind(values[one], values[other], equal_var=False).pvalue
            ranks = rank_sum(values[one].abs(), values[other].abs())
            agree(found, {f"welch{unit}_p": welch, f"rank_sum{unit}_p": ranks}, FIELD, *labels)
    assert found("rms_cv", FIELD, "site", "Small") is None


@pytest.mark.validates(
    *("pitman_p", "pitman_rho", "sd_ratio", "icc_difference_p", "left_right_signed_p", "left_right_unsigned_p"),
    oracle="SciPy spearmanr, ttest_rel and wilcoxon; Fisher's formula",
    tolerance=1e-8,
)
def test_bases_and_sides_are_compared(found):
    one, other = pairs("retest:1.5"), pairs(FIELD)
    rho, p = stats.spearmanr(other["mm3"] + one["mm3"], other["mm3"] - one["mm3"])
    z = np.subtract(*(np.arctanh(iccs(own[["first", "second"]])[0]) for own in (one, other))) / np.sqrt(2 / 68)
    expected = {"pitman_p": p, "pitman_rho": rho, "sd_ratio": other["mm3"].std() / one["mm3"].std()}
    agree(found, expected | {"icc_difference_p": 2 * stats.norm.sf(abs(z))}, f"retest:1.5 vs {FIELD}")
    left, right = (pairs(FIELD, [side])["pct"] for side in ("left", "right"))
    signed, unsigned = stats.ttest_rel(left, right).pvalue, wilcoxon(left.abs() - right.abs())
    agree(found, {"left_right_signed_p": signed, "left_right_unsigned_p": unsigned}, FIELD)
    agree(found, {"signed_diff_pct": left.mean()}, FIELD, endpoint="M/hippocampus/left")


def test_every_side_gets_every_breakdown(found):
    for side, sides in (("left", ["left"]), ("mean", ["left", "right"])):
        table, endpoint = pairs(FIELD, sides), f"M/hippocampus/{side}"
        unsigned = table["pct"][table["vendor"] == "B"].abs()
        expected = {"unsigned_diff_pct": unsigned.mean(), "rms_cv": np.sqrt((unsigned**2).mean() / 2)}
        agree(found, expected, FIELD, "vendor", "B", endpoint)
        assert found("tost_p", FIELD, "vendor", "B", endpoint)
        assert found("tost_p", FIELD, "diagnosis", "AD", endpoint)
        assert found("kruskal_mm3_p", FIELD, "vendor", "", endpoint)


def test_the_mean_of_the_sides_halves_volumes_and_keeps_percentages(found):
    table = pairs(FIELD)
    expected = {"signed_diff": table["mm3"].mean() / 2, "first_volume_sd": table["first"].std() / 2}
    expected["loa_high"] = (table["mm3"].mean() + 1.96 * table["mm3"].std()) / 2
    agree(found, expected | {"signed_diff_pct": table["pct"].mean()}, FIELD, endpoint="M/hippocampus/mean")
    settings = [{"structures": '["brain-stem"]'}]
    unpaired = analysed(volumes=scans([2e4, 2.1e4], structure="brain-stem"), volumetry_settings=settings)
    assert {result.endpoint for result in unpaired.output.results} == {"M/brain-stem/total"}


@pytest.mark.validates(
    *("noise_gap_share", "bias_gap_share", "noise_sd_share", "bias_sd_share", "noise_atrophy_ratio"),
    oracle="Wolz 2014's discussion, worked with pandas",
    tolerance=1e-8,
)
def test_noise_is_put_in_context(found):
    for basis, columns in (("retest:3", ["first"]), (FIELD, ["first", "second"])):
        table = pairs(basis)
        volumes = table[columns].mean(axis=1).groupby(table["diagnosis"])
        means, sizes = volumes.mean(), {"noise": table["mm3"].abs().mean(), "bias": abs(table["mm3"].mean())}
        for name in list(sizes)[: len(columns)]:
            gap, sd = sizes[name] / (means["CN"] - means["AD"]), sizes[name] / volumes.std()["MCI"]
            agree(found, {f"{name}_gap_share": gap, f"{name}_sd_share": sd}, basis)
            agree(found, {f"{name}_gap_share": sizes[name] / (means["CN"] - means["MCI"])}, basis, "gap", "MCI|CN")
        for group, yearly in {"AD": 3.85, "MCI": 2.34, "CN": 0.85}.items():
            noise = table["pct"][table["diagnosis"] == group].abs().mean()
            agree(found, {"noise_atrophy_ratio": noise / yearly}, basis, "diagnosis", group)


@pytest.mark.validates("repeatability_pct", oracle="Worked example, with SciPy's chi-square", tolerance=1e-9)
def test_repeatability_alone_uses_every_repeat():
    # The sets' variance / mean² are 0.01, 0.02 and, at a later visit, 0.08.
    found = analysed(volumes=scans([900, 1000, 1100], [1800, 2200]) + scans([800, 1200], visit="Month 12"))
    result, value = found("repeatability_pct", "retest"), 277 * np.sqrt(0.11 / 3)
    ends = value * np.sqrt(4 / stats.chi2.ppf([0.975, 0.025], 4))
    assert (result.value, result.low, result.high, result.n, result.subjects) == pytest.approx((value, *ends, 3, 2))
    assert found.value("signed_diff", "retest") == (-100 - 400) / 2


@pytest.mark.validates(
    "failure_rate", "scan_count", "days_apart", "equivalence_margin_pct", oracle="Worked example", tolerance=1e-9
)
def test_a_failed_scan_spoils_its_whole_visit_and_is_counted(found):
    assert (found.value("failure_rate"), found("failure_rate").n, found.value("scan_count")) == (1 / 288, 288, 287)
    assert found.value("failure_rate", "", "reason", "Motion") == 1 / 288
    assert found("identical_repeats").n == 143
    assert found.value("failure_rate", "", "field_strength", "3") == 1 / 144
    assert [(found("rms_cv", basis).n, found("rms_cv", basis).excluded) for basis in PAIRS] == [(71, 1)] * 3
    assert [found("rms_cv", FIELD, "diagnosis", group).excluded for group in ("AD", "CN")] == [1, 0]
    assert (found.value("days_apart", FIELD), found.value("equivalence_margin_pct")) == (76, 5)
    single = analysed(volumes=scans(*[[3000]] * 9, [None]))("failure_rate")
    assert (single.low, single.high) == pytest.approx(proportion_confint(1, 10, method="wilson"))


def test_each_subject_gives_the_earliest_usable_pair():
    volumes = scans([100, 110], [200, None], visit="Baseline") + scans([1, 900], [300, 350], visit="Week 6")
    result = analysed(volumes=volumes + scans([5, 700], [5, 700], visit="Week 12"))("signed_diff", "retest")
    assert (result.value, result.n, result.excluded) == (-30, 2, 1)


def test_scans_pair_only_on_one_scanner_and_with_both_sides():
    apart = analysed(volumes=scans([100], scanner="A") + scans([100, 120], scanner="B")[1:])
    assert apart("signed_diff", "retest") is None
    assert apart.value("signed_diff", "scanner") == -20
    sides = analysed(volumes=scans([100, 110], [100, 130], side="left") + scans([100, 120], [100], side="right"))
    assert (sides.value("signed_diff", "retest"), sides("signed_diff", "retest").excluded) == (-30, 1)
    assert sides.value("signed_diff", "retest", endpoint="M/hippocampus/left") == -20


def test_with_many_scanners_only_the_cv_and_iccs_are_given():
    table = np.array([[900, 1000, 1100], [2000, 2100, 2050], [3000, 2900, 3200], [1800, 2200, np.nan]])
    volumes = [
        row for at, name in enumerate("ABC") for row in scans(*table[~np.isnan(table[:, at]), at, None], scanner=name)
    ]
    found = analysed(volumes=volumes)
    cv = 100 * np.sqrt((np.nanvar(table, axis=1, ddof=1) / np.nanmean(table, axis=1) ** 2).mean())
    agree(
        found, dict(zip(("rms_cv", "icc_agreement", "icc_consistency"), (cv, *iccs(table[:3])), strict=True)), "scanner"
    )
    assert (found("icc_agreement", "scanner").excluded, found("signed_diff", "scanner")) == (1, None)


@pytest.mark.validates("method_difference_p", oracle="SciPy wilcoxon", tolerance=1e-9)
def test_methods_are_never_pooled_and_are_compared_on_the_same_scans():
    own, other = np.random.default_rng(1).normal(3000, [[[20]], [[90]]], (2, 12, 2))
    found = analysed(volumes=scans(*own) + scans(*other[:11], [3000, None], method="N"))
    unsigned = [np.abs(200 * np.diff(table[:11]).ravel() / table[:11].sum(axis=1)) for table in (own, other)]
    expected = {"unsigned_diff_pct": unsigned[0].mean(), "method_difference_p": wilcoxon(unsigned[0] - unsigned[1])}
    agree(found, expected, "retest", "shared_with", "N")
    agree(found, {"unsigned_diff_pct": unsigned[1].mean()}, "retest", "shared_with", "M", "N/hippocampus/total")
    assert found("unsigned_diff_pct", "retest").n == 12


@pytest.mark.validates("identical_repeats", "gross_asymmetries", oracle="Worked example", tolerance=0)
def test_copied_and_lopsided_scans_are_pointed_out_and_kept():
    left, right = [[3000, 3000], [3000, 3001], [1900, 2100]], [[3100, 3100], [3100, 3101], [3100, 3090]]
    found = analysed(volumes=scans(*left, side="left") + scans(*right, side="right"))
    assert (found.value("identical_repeats"), found.value("gross_asymmetries"), found("rms_cv", "retest").n) == (
        1,
        1,
        3,
    )
    listed = next(detail.columns for detail in found.output.details if detail.name == "odd_scans")
    assert (listed["subject"], listed["repeat"], listed["equal"]) == (["000", "002"], [2, 1], ["left and right", ""])


@pytest.mark.validates(
    *("cohort_size", "cohort_female", "cohort_age", "cohort_age_sd", "cohort_mmse", "cohort_mmse_sd"),
    *("cohort_apoe4", "cohort_genotype", "subjects_scanned"),
    oracle="pandas",
    tolerance=1e-8,
)
def test_the_cohort_table_describes_the_subjects_who_were_compared():
    found, people = Analysed("cohort", **papers()), pd.DataFrame(papers()["subjects"])[1:].query("diagnosis == 'AD'")
    mmse = pd.Series(27 + people.index % 3)
    expected = {"cohort_size": 11, "cohort_female": (people["sex"] == "F").mean()}
    expected |= {"cohort_age": people["age"].mean(), "cohort_age_sd": people["age"].std()}
    expected |= {"cohort_mmse": mmse.mean(), "cohort_mmse_sd": mmse.std()}
    agree(found, expected | {"cohort_apoe4": people["apoe"].isin(["3/4", "4/4"]).mean()}, "", "diagnosis", "AD")
    agree(found, {"cohort_genotype": (people["apoe"] == "3/3").mean()}, "3/3", "diagnosis", "AD")
    assert found.value("subjects_scanned", "3", "vendor", "B") == (pairs(FIELD)["vendor"] == "B").sum()


def test_settings_choose_the_structures_and_the_margin_for_each_method():
    volumes = [
        row
        for method in "MN"
        for structure in ("hippocampus", "amygdala", "putamen")
        for row in scans([1000, 1010], [1200, 1230], [900, 905], method=method, structure=structure)
    ]
    settings = [{"structures": '["amygdala", "hippocampus"]', "margin_pct": 1}, {"method": "N"}]
    found = analysed(volumes=volumes, volumetry_settings=settings)
    series = {result.endpoint.rpartition("/")[0] for result in found.output.results}
    assert series == {"M/amygdala", "M/hippocampus", "N/hippocampus"}
    for method, margin in (("M", 0.01 * 6245 / 6), ("N", 0.05 * 6245 / 6)):
        expected = ttost_paired(np.array([1000, 1200, 900]), np.array([1010, 1230, 905]), -margin, margin)[0]
        agree(found, {"tost_p": expected}, "retest", endpoint=f"{method}/hippocampus/total")


def test_what_is_missing_is_named():
    assert "two scans" in analysed(volumes=scans([3000], [3100]))("repeatability_pct", "retest").reason
    unlabelled = analysed(volumes=scans([3000, 3010], [3100, 3150]))
    assert "control diagnosis, CN" in unlabelled("noise_gap_share", "retest").reason
    assert unlabelled("rms_cv", "retest").status == "few"


@pytest.mark.parametrize("analysis", ["reproducibility", "cohort", "enrichment"])
@pytest.mark.parametrize(
    "volumes",
    [
        [],
        scans([None, None]),
        scans([None], side="left"),
        scans([3000, 3000], [3000, 3000], [3000, 3000], [3000, 3000], scan_date=date(2020, 1, 1), vendor="A"),
        scans([3000, None], field_strength="3", scanner="A") + scans([3000, 3100], field_strength="7", scanner="B"),
        scans([3000, 3100], side="left") + scans([3000], side="right", method="N"),
        [row for name in "ABC" for row in scans([None], scanner=name)],
        scans([0, 0], [0, 10], structure="vessel"),
    ],
)
def test_degenerate_studies_get_values_or_reasons(analysis, volumes):
    subjects = [{"subject": f"{at:03}", "diagnosis": name} for at, name in enumerate(["MCI", "CN", "AD", "MCI"])]
    for rest in ({}, {"subjects": subjects, "outcomes": papers()["outcomes"]}):
        settings = [{"structures": '["hippocampus", "vessel"]'}]
        results = Analysed(analysis, volumes=volumes, volumetry_settings=settings, **rest).output.results
        assert bool(results) == bool(volumes)
        assert all(result.reason for result in results if result.value is None)


def test_row_order_changes_nothing(found):
    assert analysed(**{name: rows[::-1] for name, rows in papers().items()}).output == found.output


def test_only_a_few_results_of_one_side_lead_or_are_judged(found):
    results = found.output.results
    assert {(r.metric, r.basis, r.endpoint) for r in results if r.headline} == {
        ("repeatability_pct", "retest:1.5", TOTAL),
        ("repeatability_pct", "retest:3", TOTAL),
        ("signed_diff_pct", FIELD, TOTAL),
        ("failure_rate", "", TOTAL),
    }
    assert {r.endpoint for r in results if r.target is not None} == {TOTAL}
    assert {r.comparison for r in results} == {"", TOTAL, "M/hippocampus/mean"}


def test_a_large_cohorts_plot_keeps_an_outlier_that_goes_against_the_bias():
    """Every second scan is about 100 mm³ larger, but for twenty subjects whose scans nearly agree."""
    odd = range(50, 3000, 150)
    volumes = [[3000 + at / 4, 3000 + at / 4 + (1 if at in odd else 100 + at % 7)] for at in range(3000)]
    details = Analysed("reproducibility", volumes=scans(*volumes)).output.details
    [drawn] = [detail.columns["subject"] for detail in details if detail.name == "volume_pairs"]
    assert {f"{at:03}" for at in odd} < set(drawn)
    assert len(drawn) <= 1000
