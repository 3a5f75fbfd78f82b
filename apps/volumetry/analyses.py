"""The three analyses. They are apart so that a write recomputes only what depends on it."""

from apps.metrics.declarations import Analysis, DetailTable
from apps.volumetry import (
    bases,
    charts,
    demographics,
    enrichment,
    enrichment_charts,
    enrichment_metrics,
    reproducibility,
    reproducibility_metrics,
    shown,
)

_SCANS = ("volumes", "subjects", "volumetry_settings")

ANALYSES = (
    Analysis(
        key=shown.REPRODUCIBILITY,
        title="Volumetry",
        page="volumetry",
        inputs=_SCANS,
        compute=reproducibility.compute,
        metrics=reproducibility_metrics.REPRODUCIBILITY,
        details=(DetailTable("volume_pairs"), DetailTable("odd_scans"), DetailTable("scanners", safe=("scanner",))),
        charts=charts.for_reports,
        bases=bases.LABELS,
    ),
    Analysis(
        key=shown.COHORT,
        title="Volumetry cohort",
        page="volumetry",
        inputs=(*_SCANS, "outcomes"),
        compute=demographics.compute,
        metrics=reproducibility_metrics.COHORT,
    ),
    Analysis(
        key=shown.ENRICHMENT,
        title="Enrichment",
        page="enrichment",
        inputs=(*_SCANS, "outcomes"),
        compute=enrichment.compute,
        metrics=enrichment_metrics.ENRICHMENT,
        details=(DetailTable("enrichment_setup"), DetailTable("roc")),
        charts=enrichment_charts.for_reports,
        bases={bases.RETEST: "Retest", bases.FIELD: "Between fields"}
        | {str(month): f"By month {month}" for month in enrichment.HORIZONS},
    ),
)
