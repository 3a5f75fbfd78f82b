"""Metrics of agreement between measurements, which readers and repeated scans share."""

from apps.metrics.declarations import Bands, Blinded, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COEFFICIENT, MEASURED

FEWEST_CASES = 10
ICC_BANDS = Bands(("poor", "moderate", "good", "excellent"), (0.5, 0.75, 0.9), edge_is_below=False)
_ICC_SOURCES = ("Shrout PE, Fleiss JL. Psychol Bull 1979;86:420.", "Bands: Koo TK, Li MY. J Chiropr Med 2016;15:155.")
_BLAND_ALTMAN = ("Bland JM, Altman DG. Lancet 1986;327:307.",)


def _coefficient(key: str, title: str, meaning: str, definition: str, **options: object) -> Metric:
    shared = {
        "good": "high",
        "min_n": FEWEST_CASES,
        "bands": ICC_BANDS,
        "blinded": Blinded.ROUNDED,
        "band_is_safe": True,
    }
    return Metric(key, title, meaning, definition, COEFFICIENT, **{**shared, "references": _ICC_SOURCES, **options})  # type: ignore[arg-type]


ICC_AGREEMENT = _coefficient(
    "icc_agreement",
    "ICC, agreement",
    "The share of variation that is real difference between cases. A constant offset lowers it.",
    "ICC(2,1) by two-way analysis of variance, on the cases that have all the reads or scans in question. F interval.",
    target=0.75,
)
ICC_CONSISTENCY = _coefficient(
    "icc_consistency",
    "ICC, consistency",
    "As the ICC for agreement, but forgiving a constant offset between readers or scans.",
    "ICC(3,1) by two-way analysis of variance, on the cases that have all the reads or scans in question. F interval.",
)
ICC_ONEWAY = _coefficient(
    "icc_oneway",
    "ICC, one-way",
    "The ICC to use when cases go to different readers from a pool, since it uses every case.",
    "ICC(1,1) by one-way analysis of variance. With unequal numbers of reads nᵢ for n cases, N in all, "
    "k₀ = (N − Σnᵢ²/N) / (n − 1) stands for the number of readers. F interval.",
    target=0.75,
    column="ICC",
)
CCC = _coefficient(
    "ccc",
    "Concordance (CCC)",
    "How closely paired measurements lie to the line of equality, not merely to a straight line.",
    "2 cov / (var₁ + var₂ + (mean₁ − mean₂)²), with moments over n and Lin's z interval. For more than two readers, "
    "both parts are summed over the pairs that share two or more cases, weighted by how many, and the interval is "
    "the jackknife's.",
    target=0.75,
    bands=None,
    band_is_safe=False,
    references=(
        "Lin LI. Biometrics 1989;45:255.",
        "Barnhart HX, Haber M, Song J. Biometrics 2002;58:1020.",
        YOUNG_CONKLIN,
    ),
)
BIAS = Metric(
    "bias",
    "Bias",
    "How much higher the first of two readers measures, on average.",
    "The mean of first − second, with readers in the order of their names. t interval.",
    MEASURED,
    min_n=FEWEST_CASES,
    references=_BLAND_ALTMAN,
)
LOA_LOW, LOA_HIGH = (
    Metric(
        key,
        f"{side} limit of agreement",
        "About 95% of the differences between two measurements lie between the two limits.",
        f"The mean difference {sign} 1.96 standard deviations (over n − 1), with Bland and Altman's t interval.",
        MEASURED,
        min_n=FEWEST_CASES,
        references=_BLAND_ALTMAN,
    )
    for key, side, sign in (("loa_low", "Lower", "−"), ("loa_high", "Upper", "+"))
)
