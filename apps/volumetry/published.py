"""The two papers' own figures for the hippocampus, as printed."""

from dataclasses import dataclass

from apps.volumetry.diagnoses import AD, CONTROL, MCI

WOLZ = (
    "Wolz R, Schwarz AJ, Yu P, et al. Robustness of automated hippocampal volumetry across magnetic resonance field "
    "strengths and repeat images. Alzheimers Dement 2014;10:430."
)
CAVEDO = (
    "Cavedo E, Suppa P, Lange C, et al. Fully automatic MRI-based hippocampus volumetry using FSL-FIRST. "
    "J Alzheimers Dis 2017."
)
#: A year's loss of volume in ADNI, as Wolz gives it.
ATROPHY_PCT = {AD: 3.85, MCI: 2.34, CONTROL: 0.85}
BASES = ("retest:1.5", "retest:3", "field:3-1.5")
#: By month of conversion: FSL-FIRST's AUC, and what is left of it at the between-field noise of 6.64%.
AUC = {"12": ("0.79", "0.77 ± 0.02"), "24": ("0.70", "0.69 ± 0.02"), "36": ("0.70", "0.68 ± 0.02")}
FAILURES = "FSL-FIRST failed on 1.14% of 612 scans (Cavedo 2017)."
PITMAN = "For FSL-FIRST (Cavedo 2017), ρ was 0.176 from 1.5 T to 3 T, and 0.582 and 0.473 from each to between fields."
SLIPS = {
    "†": "As printed, though it disagrees with the rest of Wolz's table.",
    "‡": "Printed as R², though it is r.",
    "§": "Wolz's two ICC rows seem to be swapped.",
}


@dataclass(frozen=True)
class Paper:
    method: str
    source: str
    #: By a table row's first metric, the whole cohort's figure on each of BASES.
    rows: dict[str, tuple[str, str, str]]
    #: The same by diagnosis, for the rows that don't depend on how large a method draws the hippocampus.
    by_stage: dict[str, dict[str, tuple[str, str, str]]]

    def figure(self, metric: str, basis: str, stage: str = "") -> str:
        rows = self.by_stage[stage] if stage else self.rows
        return rows[metric][BASES.index(basis)] if metric in rows and basis in BASES else ""


PAPERS = (
    Paper(
        "LEAP",
        "Wolz 2014, mean of sides",
        {
            "first_volume": ("2,221.7 ± 363.7", "2,245.1 ± 366.5", ""),
            "signed_diff": ("−2.56 ± 40.4", "−4.55 ± 45.3", "26.4 ± 68.5"),
            "signed_diff_pct": ("−0.19 ± 1.93", "−0.21 ± 2.50 †", "1.17 ± 3.07"),
            "unsigned_diff": ("32.2 ± 24.4", "33.6 ± 30.7", "59.5 ± 42.9"),
            "unsigned_diff_q1": ("13.2 / 26.3 / 48.5", "10.5 / 27.1 / 48.3", "22.4 / 53.8 / 88.1"),
            "unsigned_diff_pct": ("1.51 ± 1.22", "1.52 ± 1.37", "2.68 ± 1.89"),
            "unsigned_diff_pct_q1": ("0.57 / 1.21 / 2.25", "0.49 / 1.14 / 2.20", "1.00 / 2.46 / 3.87"),
            "rms_cv": ("1.70 †", "1.45", "2.32"),
            "rms_cv_q1": ("0.40 / 0.86 / 1.59", "0.35 / 0.81 / 1.56", "0.71 / 1.74 / 2.74"),
            "r_squared": ("0.988", "0.985", "0.960"),
            "icc_agreement": ("0.994 (0.992 to 0.996)", "0.992 (0.990 to 0.994)", "0.979 (0.971 to 0.986) §"),
            "icc_consistency": ("", "", "0.978 (0.967 to 0.984) §"),
            "noise_gap_share": ("6.7%", "7.2%", "12.5%"),
        },
        {
            AD: {
                "signed_diff_pct": ("−0.24 ± 2.53", "−0.53 ± 2.10", "1.67 ± 3.82"),
                "unsigned_diff_pct": ("1.92 ± 1.62", "1.51 ± 1.53", "3.51 ± 2.16"),
                "rms_cv": ("1.97 †", "1.51", "2.90"),
                "icc_agreement": ("0.991", "0.993", "0.960"),
            },
            MCI: {
                "signed_diff_pct": ("−0.34 ± 1.93", "−0.19 ± 2.20", "1.32 ± 2.93"),
                "unsigned_diff_pct": ("1.54 ± 1.12", "1.63 ± 1.47", "2.59 ± 1.87"),
                "rms_cv": ("1.79 †", "1.55", "2.26"),
                "icc_agreement": ("0.994", "0.991", "0.984 §"),
            },
            CONTROL: {
                "signed_diff_pct": ("0.06 ± 1.62", "−0.05 ± 1.78", "0.67 ± 2.81"),
                "unsigned_diff_pct": ("1.23 ± 1.04", "1.36 ± 1.12", "2.35 ± 1.65"),
                "rms_cv": ("1.40 †", "1.24", "2.02"),
                "icc_agreement": ("0.990", "0.989", "0.961 §"),
            },
        },
    ),
    Paper(
        "FSL-FIRST",
        "Cavedo 2017, total",
        {
            "first_volume": ("6,639.8 ± 1,247.0", "6,690.4 ± 1,245.5", "6,690.4 ± 1,245.5"),
            "second_volume": ("6,630.2 ± 1,234.4", "6,674.6 ± 1,254.7", "6,639.8 ± 1,247.0"),
            "tost_p": ("< 0.001", "< 0.001", "< 0.001"),
            "signed_diff": ("9.7 ± 175.3", "15.7 ± 207.7", "50.5 ± 366.0"),
            "signed_diff_q1": ("−80.7 / 20.0 / 91.7", "−99.3 / 16.8 / 126.6", "−120.8 / 82.9 / 264.6"),
            "bias_mm3_p": ("0.298", "0.402", "0.010"),
            "signed_diff_pct": ("0.10 ± 2.80", "0.26 ± 3.30", "0.78 ± 5.80"),
            "signed_diff_pct_q1": ("−1.26 / 0.28 / 1.44", "−1.56 / 0.28 / 2.00", "−1.68 / 1.18 / 4.14"),
            "bias_p": ("0.302", "0.382", "0.012"),
            "unsigned_diff": ("125.8 ± 121.9", "152.8 ± 141.0", "273.8 ± 247.1"),
            "unsigned_diff_q1": ("40.9 / 89.6 / 168.2", "48.8 / 116.4 / 213.6", "108.1 / 211.4 / 396.3"),
            "unsigned_diff_pct": ("1.96 ± 2.00", "2.38 ± 2.28", "4.30 ± 3.96"),
            "unsigned_diff_pct_q1": ("0.64 / 1.42 / 2.56", "0.78 / 1.76 / 3.24", "1.52 / 3.16 / 5.92"),
            "rms_cv": ("1.98", "2.32", "4.12"),
            "rms_cv_q1": ("0.46 / 1.00 / 1.82", "0.56 / 1.24 / 2.30", "1.08 / 2.24 / 4.18"),
            "r_squared": ("0.990 ‡", "0.987 ‡", "0.957 ‡"),
            "icc_agreement": ("0.990 (0.987 to 0.993)", "0.987 (0.981 to 0.990)", "0.957 (0.939 to 0.969)"),
            "icc_consistency": ("", "", "0.957 (0.942 to 0.969)"),
            "noise_gap_share": ("6.8%", "8.4%", "15.1%"),
        },
        {
            AD: {
                "signed_diff_pct": ("0.22 ± 2.98", "1.10 ± 2.92", "1.82 ± 6.82"),
                "unsigned_diff_pct": ("2.34 ± 1.80", "2.42 ± 1.92", "5.34 ± 4.52"),
                "rms_cv": ("2.06", "2.18", "4.90"),
                "icc_agreement": ("0.990", "0.984", "0.942"),
            },
            MCI: {
                "signed_diff_pct": ("0.10 ± 3.04", "−0.18 ± 3.66", "0.36 ± 6.64"),
                "unsigned_diff_pct": ("2.02 ± 2.26", "2.64 ± 2.52", "4.86 ± 4.50"),
                "rms_cv": ("2.14", "2.58", "4.68"),
                "icc_agreement": ("0.987", "0.978", "0.924"),
            },
            CONTROL: {
                "signed_diff_pct": ("0.06 ± 2.36", "0.44 ± 2.82", "0.84 ± 3.50"),
                "unsigned_diff_pct": ("1.66 ± 1.66", "1.98 ± 2.06", "2.96 ± 2.00"),
                "rms_cv": ("1.66", "2.00", "2.52"),
                "icc_agreement": ("0.984", "0.978", "0.960"),
            },
        },
    ),
)
