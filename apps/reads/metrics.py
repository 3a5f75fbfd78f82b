from typing import Any

from apps.metrics import agreement
from apps.metrics.declarations import Analysis, Bands, Blinded, DetailTable, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COEFFICIENT, RATE, Unit
from apps.reads import monitoring_metrics
from apps.reads.analysis import compute
from apps.reads.report import main_charts

KAPPA_BANDS = Bands(("slight", "fair", "moderate", "strong", "outstanding"), (0.2, 0.4, 0.6, 0.8), edge_is_below=True)

KAPPA = Metric(
    "kappa",
    "Kappa",
    "How much more often readers choose the same category than chance would have them: 0 is chance, 1 is always.",
    "Over all declared levels, off-scale ones too. Cohen's for two readers, with the interval of Fleiss, Cohen and "
    "Everitt (on the atanh scale above 0.8 with fewer than 10 disagreements). "
    "Fleiss's for more: mean pairwise agreement per case, and category shares averaged over cases, with a "
    "jackknife interval.",
    COEFFICIENT,
    good="high",
    min_n=agreement.FEWEST_CASES,
    target=0.4,
    bands=KAPPA_BANDS,
    references=(
        "Fleiss JL, Cohen J, Everitt BS. Psychol Bull 1969;72:323.",
        "Fleiss JL. Psychol Bull 1971;76:378.",
        f"Bands: {YOUNG_CONKLIN}",
    ),
    blinded=Blinded.ROUNDED,
    band_is_safe=True,
    column="Kappa",
)
WEIGHTED_KAPPA = Metric(
    "weighted_kappa",
    "Weighted kappa",
    "Kappa for ordered categories, with partial credit for a near miss such as PR against SD.",
    "As kappa, with quadratic, linear or custom weights over the declared order, whether or not each level was used. "
    "Off-scale reads, such as NE, are dropped first.",
    COEFFICIENT,
    good="high",
    min_n=agreement.FEWEST_CASES,
    target=0.4,
    bands=KAPPA_BANDS,
    references=KAPPA.references,
    blinded=Blinded.ROUNDED,
    band_is_safe=False,  # where the only level on the scale to be used is PD, its n is the number who progressed
)
_LIN = agreement.CCC.references[:1]


def _beside(key: str, title: str, meaning: str, definition: str, unit: Unit, *references: Any) -> Metric:
    """A figure that helps to read kappa or the CCC, and has no target of its own."""
    return Metric(key, title, meaning, definition, unit, min_n=agreement.FEWEST_CASES, references=references)


COMPANIONS = (
    _beside(
        "percent_agreement",
        "Percent agreement",
        "How often two readers of a case choose the same category, with no allowance for chance.",
        "Mean pairwise agreement per case, over all declared levels.",
        RATE,
    ),
    _beside(
        "gwet_ac1",
        "Gwet's AC1",
        "Agreement beyond chance that, unlike kappa, doesn't collapse when one level dominates.",
        "As Fleiss's kappa, with chance agreement Σπ(1 − π) / (q − 1) for the shares π of all q declared levels. "
        "Jackknife interval.",
        COEFFICIENT,
        "Gwet KL. Br J Math Stat Psychol 2008;61:29.",
    ),
    _beside(
        "krippendorff_alpha",
        "Krippendorff's alpha",
        "Agreement beyond chance for any scale and any number of readers.",
        "1 − observed / expected disagreement: nominal, ordinal (off-scale reads dropped) or interval, after the "
        "endpoint's scale. Jackknife interval.",
        COEFFICIENT,
        "Krippendorff K. Content Analysis, 2nd edition. Sage, 2004.",
    ),
    _beside(
        "category_agreement",
        "Agreement on a level",
        "When one reader chooses this level, how often another reader of the case does too.",
        "Σ c(c − 1) / Σ c(m − 1), over the cases where c of m reads chose the level. Jackknife interval.",
        RATE,
        "Cicchetti DV, Feinstein AR. J Clin Epidemiol 1990;43:551.",
    ),
    _beside(
        "pearson_r",
        "Pearson's r",
        "How closely two readers' measurements lie to any straight line. It is what the CCC would be with no shifts.",
        "The product-moment correlation, with Fisher's z interval.",
        COEFFICIENT,
        *_LIN,
    ),
    _beside(
        "scale_shift",
        "Scale shift",
        "How much more widely the first reader's measurements spread. 1 is no shift.",
        "v = SD₁ / SD₂. CCC = r × 2 / (v + 1/v + u²), where u is the location shift.",
        Unit("ratio", 2),
        *_LIN,
    ),
    _beside(
        "location_shift",
        "Location shift",
        "How much higher the first reader measures, in standard deviations. 0 is no shift.",
        "u = (mean₁ − mean₂) / √(SD₁ SD₂), with moments over n.",
        Unit("standard deviations", 2),
        *_LIN,
    ),
)

DETAILS = (
    DetailTable("confusion"),
    DetailTable("points"),
    DetailTable("levels"),
    DetailTable("influential"),
    DetailTable("backlog"),
    DetailTable("discordant"),
    DetailTable("periods"),
    DetailTable("preferences", readers=("adjudicator", "reader")),
    DetailTable("discrepancy_counts"),
    DetailTable("discrepancies"),
)

READERS = Analysis(
    key="readers",
    title="Reader agreement",
    page="agreement",
    inputs=("reads", "endpoints", "adjudications", "reader_slots"),
    compute=compute,
    metrics=(
        KAPPA,
        WEIGHTED_KAPPA,
        agreement.ICC_AGREEMENT,
        agreement.ICC_CONSISTENCY,
        agreement.ICC_ONEWAY,
        agreement.CCC,
        *COMPANIONS,
        agreement.BIAS,
        agreement.LOA_LOW,
        agreement.LOA_HIGH,
        *monitoring_metrics.METRICS,
    ),
    details=DETAILS,
    charts=main_charts,
    bases={
        "inter": "Between readers",
        "intra": "Within a reader",
        "change": "On change from baseline",
        "subject": "By subject",
        "timepoint": "By timepoint",
        "image": "By image",
        "lesion": "By lesion",
        "progression": "On progression",
        "progression_date": "On progression date",
        "best_response": "On best response",
        "response_date": "On response date",
        "trigger": "On any of the triggers",
    },
)
