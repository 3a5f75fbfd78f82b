"""The metrics of enrichment. They rest on clinical outcomes, so blinded users get none."""

from apps.metrics.agreement import FEWEST_CASES
from apps.metrics.declarations import Metric
from apps.metrics.units import COEFFICIENT, RATE, Unit
from apps.volumetry.published import CAVEDO
from apps.volumetry.units import CORRELATION, MM3, MM3_A_YEAR, MM3_PER_ML, PERCENT, STANDARD_DEVIATIONS

_REGRESSION = "From the controls' regression of volume on age and ICV."
_DRAWS = "draws of the target subjects' adjusted volume × (1 + Gaussian noise)"
_RESCAN = "The mean chance that adjusted volume × (1 + Gaussian noise) crosses the cut-off, in closed form"


def _metric(key: str, title: str, meaning: str, definition: str, unit: Unit) -> Metric:
    return Metric(key, title, meaning, definition, unit, min_n=FEWEST_CASES, references=(CAVEDO,))


ENRICHMENT = (
    _metric("age_slope", "Adjustment for age", "How volume changes with age in controls.", _REGRESSION, MM3_A_YEAR),
    _metric("icv_slope", "Adjustment for ICV", "How volume changes with head size.", _REGRESSION, MM3_PER_ML),
    _metric(
        "enrichment_cutoff",
        "Cut-off",
        "A trial would enrol the subjects whose adjusted volume is at or below it.",
        "The 1st to 50th percentile of the controls' volumes, adjusted to their mean age and ICV, by linear "
        "interpolation. A subject's scan is the first of the first visit, at the lowest field strength; if it failed, "
        "the subject is left out.",
        MM3,
    ),
    _metric(
        "pass_rate",
        "Pass the cut-off",
        "The share of target subjects whom the cut-off admits.",
        "Target subjects at or below the cut-off / those with an adjusted volume. Wilson interval.",
        RATE,
    ),
    _metric(
        "effect_size",
        "Effect size",
        "How clearly the subjects decline. The further from 0, the smaller the trial.",
        "Mean / SD (n − 1) of the change from month 0 to the assessment nearest the outcome month, at most 6 months "
        "from it; a tie takes the earlier. The interval is ± 1.96 √(1 / n + d² / 2(n − 1)).",
        STANDARD_DEVIATIONS,
    ),
    _metric(
        "noise_effect_size",
        "Effect size under noise",
        "The effect size that is left when noise decides some subjects' eligibility.",
        f"The mean over 1,000 {_DRAWS}, with the retest noise as SD.",
        STANDARD_DEVIATIONS,
    ),
    _metric(
        "noise_effect_size_sd",
        "Effect size under noise, SD",
        "The width of the bands around it.",
        "The SD over the same draws.",
        STANDARD_DEVIATIONS,
    ),
    _metric(
        "enrichment_noise_pct",
        "Noise in the target subjects",
        "The noise that the simulations take as the study's own.",
        "The SD of the target subjects' signed % difference: on retest at the lowest field strength that has any, "
        "unless the settings give one, and between field strengths.",
        PERCENT,
    ),
    _metric(
        "conversion_auc",
        "AUC for conversion",
        "The chance that a subject who converts by that month has a smaller adjusted volume than one who doesn't.",
        "Among target subjects. Later converters count as non-converters, and those followed for less without "
        "converting are left out. The interval is ± 1.96 of DeLong's standard error.",
        COEFFICIENT,
    ),
    _metric(
        "conversion_rate",
        "Converted",
        "The share of the subjects behind the AUC who converted by that month.",
        "Converters / converters and non-converters. Wilson interval.",
        RATE,
    ),
    _metric(
        "noise_auc",
        "AUC under noise",
        "What is left of the AUC when the volumes are noisier.",
        f"The mean over 10,000 {_DRAWS}, at SDs of 0 to 10% and at the study's own.",
        CORRELATION,
    ),
    _metric("noise_auc_sd", "AUC under noise, SD", "How much it varies.", "The SD over the same draws.", CORRELATION),
    _metric(
        "eligibility_change",
        "Change eligibility on a rescan",
        "The share of scanned candidates whom a second scan would put on the other side of the cut-off.",
        f"{_RESCAN}, among all target subjects.",
        RATE,
    ),
    _metric(
        "eligibility_loss",
        "Lose eligibility on a rescan",
        "The share of admitted subjects whom a second scan would turn away.",
        f"{_RESCAN}, among those at or below it.",
        RATE,
    ),
)
