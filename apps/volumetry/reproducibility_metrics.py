"""The metrics of reproducibility and of the cohort table. Blinded users get them for five or more subjects."""

from collections.abc import Iterator
from typing import Any

from apps.metrics import agreement
from apps.metrics.declarations import Blinded, Metric
from apps.metrics.units import COUNT, DAYS, RATE, Unit
from apps.volumetry.published import CAVEDO, WOLZ
from apps.volumetry.quality import GROSS_ASYMMETRY
from apps.volumetry.units import CORRELATION, MM3, P_VALUE, PERCENT, POINTS, RATIO, SHARE, YEARS

_QIBA = "Raunig DL, McShane LM, Pennello G, et al. Stat Methods Med Res 2015;24:27."
_QUARTILES = {"q1": "lower quartile", "median": "median", "q3": "upper quartile"}


def _metric(key: str, title: str, meaning: str, definition: str, unit: Unit, **options: Any) -> Metric:
    shared = {"min_n": agreement.FEWEST_CASES, "blinded": Blinded.POOLED, "references": (WOLZ, CAVEDO)}
    return Metric(key, title, meaning, definition, unit, **shared | options)  # type: ignore[arg-type]


def _with_spread(metric: Metric, of: str, *, sd: bool = True, quartiles: bool = True) -> Iterator[Metric]:
    yield metric
    parts = ({"sd": "SD"} if sd else {}) | (_QUARTILES if quartiles else {})
    for part, words in parts.items():
        definition = "Over n − 1." if part == "sd" else "By linear interpolation."
        title, meaning = f"{metric.title}, {words}", f"The {words} of {of}."
        yield _metric(f"{metric.key}_{part}", title, meaning, definition, metric.unit, min_n=metric.min_n)


def _test(key: str, title: str, meaning: str, definition: str, **options: Any) -> Metric:
    return _metric(f"{key}_p", title, meaning, definition, P_VALUE, **options)


def _in_both_units(key: str, title: str, meaning: str, definition: str) -> Iterator[Metric]:
    for suffix, unit in (("", "%"), ("_mm3", "mm³")):
        yield _test(key + suffix, f"{title}, on {unit}", meaning, definition.format(unit))


def _differences() -> Iterator[Metric]:
    for suffix, unit, words, scale in (("", MM3, "mm³", ""), ("_pct", PERCENT, "%", ", over the pair's mean")):
        signed = _metric(
            f"signed_diff{suffix}",
            f"Signed difference ({words})",
            "How much larger the first scan measures, on average. Between field strengths, that is the higher one.",
            f"The mean of first − second{scale}, from each subject's earliest pair. t interval.",
            unit,
        )
        unsigned = _metric(
            f"unsigned_diff{suffix}",
            f"Unsigned difference ({words})",
            "How far apart two scans of one subject measure, on average.",
            f"The mean of |first − second|{scale}, from each subject's earliest pair. t interval.",
            unit,
            good="low",
        )
        yield from _with_spread(signed, f"first − second{scale}")
        yield from _with_spread(unsigned, f"|first − second|{scale}")
    for scan in ("first", "second"):
        meaning = f"The mean volume on the {scan} scan of the pairs."
        volume = _metric(
            f"{scan}_volume", f"{scan.capitalize()} scan's volume", meaning, "The mean, with a t interval.", MM3
        )
        yield from _with_spread(volume, f"the {scan} scan's volumes", quartiles=False)
    for limit in (agreement.LOA_LOW, agreement.LOA_HIGH):
        yield limit
        definition = f"Of differences in % of the pair's mean. {limit.definition}"
        yield _metric(f"{limit.key}_pct", f"{limit.title} (%)", limit.meaning, definition, PERCENT)


_ACROSS = "Whether the groups differ in"
_TWO = "With two groups, one against the other. With more, each against the rest, and every two diagnoses."
_TESTS = (
    *_in_both_units(
        "bias",
        "Wilcoxon signed-rank p",
        "A small p says that one scan measures larger than the other.",
        "Of the signed {} difference, with zeros dropped. Exact below 50 pairs with no ties or zeros; otherwise the "
        "normal approximation with continuity correction.",
    ),
    *_in_both_units("bias_t", "t test p", "Whether the mean difference is 0.", "Of the signed {} difference."),
    *_in_both_units(
        "normality",
        "Kolmogorov–Smirnov p",
        "A small p says that the differences are not normally distributed.",
        "The signed {} difference against the normal distribution with its own mean and SD, which makes the test "
        "conservative. Exact below 100 pairs.",
    ),
    _test(
        "tost",
        "Equivalence (TOST) p",
        "A small p says that the two scans are equivalent on average. One subject's scans may still differ by more.",
        "Two one-sided paired t tests on mm³. The margin is a share of the average of the two means.",
        good="low",
        target=0.05,
        flag_rule="Amber above the target, between field strengths or scanners.",
        sentence="Two field strengths or scanners are not shown to be equivalent on {endpoint} (p = {value}).",
    ),
    *_in_both_units("anova", "ANOVA p, signed", f"{_ACROSS} bias.", "Classic one-way, of the signed {} difference."),
    *_in_both_units("kruskal", "Kruskal–Wallis p, unsigned", f"{_ACROSS} noise.", "Of the unsigned {} difference."),
    *_in_both_units("kruskal_signed", "Kruskal–Wallis p, signed", f"{_ACROSS} bias.", "Of the signed {} difference."),
    _test("anova_volume", "ANOVA p, on volume", f"{_ACROSS} volume.", "Classic one-way, of the first scan's volume."),
    _test("kruskal_volume", "Kruskal–Wallis p, on volume", f"{_ACROSS} volume.", "Of the first scan's volume."),
    *_in_both_units("welch", "Welch p, signed", f"{_ACROSS} bias.", f"Of the signed {{}} difference. {_TWO}"),
    *_in_both_units(
        "rank_sum",
        "Rank-sum p, unsigned",
        f"{_ACROSS} noise.",
        f"Of the unsigned {{}} difference; exact if both groups are under 50, with no ties. {_TWO}",
    ),
    _test(
        "pitman",
        "Pitman p",
        "Whether two comparisons differ in noise.",
        "The test of Spearman's correlation between the sum and the difference of two bases' signed mm³ differences, "
        "in the subjects who have both. In a breakdown, the second basis gives the groups.",
    ),
    _metric(
        "pitman_rho", "Pitman ρ", "Positive if the second comparison is noisier.", "That correlation.", CORRELATION
    ),
    _metric(
        "sd_ratio",
        "SD ratio",
        "How many times noisier the second comparison is.",
        "The SD of its signed mm³ differences over the first's, in the subjects who have both.",
        RATIO,
    ),
    _test(
        "icc_difference",
        "Fisher's z p",
        "Whether two comparisons differ in ICC.",
        "Between the two ICC(2,1), in the subjects who have both, with variance 1 / (n − 3) each. As in Wolz, it takes "
        "the two as independent.",
    ),
    _test(
        "left_right_signed",
        "Left against right p, signed",
        "Whether the two sides differ in bias.",
        "Paired t test of the sides' signed % differences.",
    ),
    _test(
        "left_right_unsigned",
        "Left against right p, unsigned",
        "Whether the two sides differ in noise.",
        "Wilcoxon signed-rank test between the sides' unsigned % differences.",
    ),
    _test(
        "method_difference",
        "Method against method p",
        "Whether two methods differ in noise on the same scans.",
        "Wilcoxon signed-rank test between the methods' unsigned % differences.",
    ),
)

_GAP = (
    "over the difference between the mean volumes of controls and AD; by gap, of any two diagnoses. Retests use the "
    "first scan's volume, and other comparisons the mean of the two. Its n is the smaller group's."
)
_TARGET_SD = "over the SD of the volumes of the target diagnosis."
_CONTEXT = (
    _metric(
        "noise_gap_share",
        "Noise against the gap",
        "The noise as a share of what separates controls from AD. The default target is a rule of thumb.",
        f"The mean unsigned difference {_GAP}",
        SHARE,
        good="low",
        target=0.2,
        flag_rule="Amber above the target.",
        sentence="Noise on {endpoint} is {value} of the gap between controls and AD, above the target of {target}.",
    ),
    _metric(
        "bias_gap_share",
        "Field bias against the gap",
        "The bias between field strengths as a share of what separates controls from AD.",
        f"The size of the mean signed difference {_GAP}",
        SHARE,
    ),
    _metric(
        "noise_sd_share",
        "Noise against the target group's SD",
        "The noise as a share of how much a trial's candidates differ.",
        f"The mean unsigned difference {_TARGET_SD}",
        SHARE,
    ),
    _metric(
        "bias_sd_share",
        "Field bias against the target group's SD",
        "The bias between field strengths as a share of how much a trial's candidates differ.",
        f"The size of the mean signed difference {_TARGET_SD}",
        SHARE,
    ),
    _metric(
        "noise_atrophy_ratio",
        "Noise against a year's atrophy",
        "Above 1, two scans of one visit differ by more than the hippocampus shrinks in a year.",
        "A diagnosis's mean unsigned % difference over its yearly loss in ADNI: 3.85% in AD, 2.34% in MCI and 0.85% in "
        "controls. t interval.",
        RATIO,
        good="low",
        target=1,
        flag_rule="For retests in AD and MCI, amber when the whole interval is above the target.",
        sentence="Noise on {endpoint} in {group} is {value} a year's atrophy, above the target of {target}.",
    ),
)

REPRODUCIBILITY = (
    _metric(
        "repeatability_pct",
        "Repeatability",
        "95% of repeats on one scanner differ by less than this, so a smaller change in one subject may be noise.",
        "2.77 × 100 × √mean(variance / mean²) over every set of repeats at every visit, with a chi-square interval on "
        "Σ(repeats − 1) degrees of freedom.",
        PERCENT,
        good="low",
        references=(_QIBA,),
        column="Repeatability",
    ),
    *_differences(),
    *_with_spread(
        _metric(
            "rms_cv",
            "RMS CV",
            "The typical error of one scan, in percent.",
            "The root mean square of each subject's SD over mean, which for a pair is the unsigned % difference / √2. "
            "Chi-square interval.",
            PERCENT,
            good="low",
        ),
        "the subjects' CVs",
        sd=False,
    ),
    _metric(
        "r_squared", "R²", "How closely the two scans follow a straight line.", "Pearson's r, squared.", CORRELATION
    ),
    agreement.ICC_AGREEMENT,
    agreement.ICC_CONSISTENCY,
    agreement.CCC,
    *_TESTS,
    *_CONTEXT,
    _metric(
        "failure_rate",
        "Failed scans",
        "The share of scans that the method could not segment.",
        "Failed scans / scans. A scan fails if either side does, and its whole visit is left out of the comparisons.",
        RATE,
        good="low",
        hidden_by=("reason",),  # free text, which may name a subject
    ),
    _metric(
        "identical_repeats",
        "Identical repeats",
        "A repeat that equals the first scan to the last digit may be a copy, which would understate the noise.",
        "Repeats with the same volume as their first scan, on either side. They stay in the analyses.",
        COUNT,
        min_n=0,
        references=(),
    ),
    _metric(
        "gross_asymmetries",
        "Gross asymmetries",
        "Sides this unequal usually mean that one was badly segmented.",
        f"Passed scans with one side more than {GROSS_ASYMMETRY} times the other. They stay in the analyses.",
        COUNT,
        min_n=0,
        references=(),
    ),
    _metric(
        "scan_count", "Scans measured", "Scans with a volume for this side.", "Its n is all scans.", COUNT, min_n=0
    ),
    _metric(
        "days_apart",
        "Days between scans",
        "The longest wait between two scans that are compared.",
        "Of dated pairs; on one scanner, of every set of repeats behind the repeatability.",
        DAYS,
        min_n=0,
    ),
    _metric(
        "equivalence_margin_pct",
        "Equivalence margin",
        "The margin that the equivalence tests used.",
        "From the volumetry settings; 5% by default.",
        PERCENT,
        min_n=0,
    ),
)

_WHO = "Of the subjects in any comparison or, in a study with none, those with a passed scan."
COHORT = (
    _metric("cohort_size", "Subjects", "How many subjects were compared.", _WHO, COUNT, min_n=0),
    _metric("cohort_female", "Female", "The share of women, where sex is known.", _WHO, RATE, min_n=0),
    *_with_spread(_metric("cohort_age", "Age", "The mean age.", _WHO, YEARS, min_n=0), "age", quartiles=False),
    *_with_spread(
        _metric("cohort_mmse", "Baseline MMSE", "The mean of the outcome MMSE at month 0.", _WHO, POINTS, min_n=0),
        "baseline MMSE",
        quartiles=False,
    ),
    _metric("cohort_apoe4", "APOE ε4 carriers", "The share with an ε4 allele, where known.", _WHO, RATE, min_n=0),
    _metric("cohort_genotype", "APOE genotype", "The share with the genotype that is its basis.", _WHO, RATE, min_n=0),
    _metric(
        "subjects_scanned",
        "Subjects scanned",
        "Subjects on each vendor's scanners, at the field strength that is its basis.",
        _WHO,
        COUNT,
        min_n=0,
    ),
)
