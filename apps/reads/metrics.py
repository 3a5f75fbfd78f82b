from apps.metrics import agreement
from apps.metrics.declarations import Analysis, Bands, Blinded, DetailTable, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COEFFICIENT, RATE
from apps.reads.analysis import compute

KAPPA_BANDS = Bands(("slight", "fair", "moderate", "strong", "outstanding"), (0.2, 0.4, 0.6, 0.8), edge_is_below=True)

KAPPA = Metric(
    "kappa",
    "Kappa",
    "How much more often readers choose the same category than chance would have them: 0 is chance, 1 is always.",
    "Over all declared levels, off-scale ones too. Cohen's for two readers, with the interval of Fleiss, Cohen and "
    "Everitt. Fleiss's for more: mean pairwise agreement per case, and category shares averaged over cases, with a "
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
    column="Kappa",
)
WEIGHTED_KAPPA = Metric(
    "weighted_kappa",
    "Weighted kappa",
    "Kappa for ordered categories, with partial credit for a near miss such as PR against SD.",
    "As kappa, with quadratic or linear weights over the declared order, whether or not each level was used. "
    "Off-scale reads, such as NE, are dropped first.",
    COEFFICIENT,
    good="high",
    min_n=agreement.FEWEST_CASES,
    target=0.4,
    bands=KAPPA_BANDS,
    references=KAPPA.references,
    blinded=Blinded.ROUNDED,
)
ADJUDICATION_RATE = Metric(
    "adjudication_rate",
    "Adjudication rate",
    "How often the primary readers differ. It depends on the unit: one discordant visit makes a discordant subject.",
    "Double-read units with a discordant case / double-read units. Reads are discordant if their levels differ, or if "
    "measurements differ by more than the endpoint's tolerance, as a share of their mean. Wilson interval.",
    RATE,
    good="low",
    min_n=agreement.FEWEST_CASES,
    references=(YOUNG_CONKLIN,),
    blinded=Blinded.ROUNDED,
    column="Adjudication",
)

READERS = Analysis(
    key="readers",
    title="Reader agreement",
    page="agreement",
    inputs=("reads", "endpoints"),
    compute=compute,
    metrics=(
        KAPPA,
        WEIGHTED_KAPPA,
        agreement.ICC_AGREEMENT,
        agreement.ICC_CONSISTENCY,
        agreement.ICC_ONEWAY,
        agreement.CCC,
        agreement.BIAS,
        agreement.LOA_LOW,
        agreement.LOA_HIGH,
        ADJUDICATION_RATE,
    ),
    details=(DetailTable("confusion"), DetailTable("points")),
    bases={
        "inter": "Between readers",
        "subject": "By subject",
        "timepoint": "By timepoint",
        "image": "By image",
        "lesion": "By lesion",
    },
)
