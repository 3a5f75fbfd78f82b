"""Counts of technical amendments to the acquisition guidelines."""

from datetime import date

import pandas as pd

from apps.acquisition.charts import all_charts
from apps.metrics.declarations import Analysis, Blinded, DetailTable, Metric
from apps.metrics.results import Detail, Output, Result
from apps.metrics.snapshot import Snapshot
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COUNT

TECHNICAL_AMENDMENTS = Metric(
    "technical_amendments",
    "Technical amendments",
    "How often the way to scan had to change. Repeats suggest a method that doesn't carry over to the sites' scanners.",
    "Technique-related amendments and issued deviations: for the study, by modality and by quarter. "
    "An empty log counts as 0 only once the milestone “Amendment log reviewed” is recorded.",
    COUNT,
    good="low",
    target=0,
    red_beyond=3,
    sentence="Technical amendments to the acquisition guidelines{where}: {value}, against a target of {target}.",
    references=(YOUNG_CONKLIN,),
    blinded=Blinded.EXACT,
    column="Amendments",
)


def quarter_label(quarter: pd.Period) -> str:
    return f"{quarter.year} Q{quarter.quarter}"


def compute(snapshot: Snapshot, today: date) -> Output:
    log = snapshot["amendments"].sort_values(["date", "modality", "reference"])
    technical = log[log["technical"].astype(bool)]
    known = len(log) or (snapshot["milestones"]["event"] == "amendment_log_reviewed").any()
    output = Output()

    def add(count: int, entries: int, **labels: object) -> None:
        figure = (
            {"value": float(count), "n": entries, "method": "Count"}
            if known
            else {"reason": "The log is empty, and is not yet recorded as reviewed."}
        )
        output.results.append(Result(TECHNICAL_AMENDMENTS.key, **figure, **labels))  # type: ignore[arg-type]

    add(len(technical), len(log), headline=True, comparison="amendments")
    counts, entries = technical["modality"].value_counts(), log["modality"].value_counts()
    for modality in sorted({*snapshot["modalities"]["modality"], *entries.index}):
        add(counts.get(modality, 0), entries.get(modality, 0), by="modality", group=modality)
    if len(log):
        quarters = log["date"].dt.to_period("Q")
        counts, entries = quarters[technical.index].value_counts(), quarters.value_counts()
        for quarter in pd.period_range(quarters.min(), quarters.max()):
            label = quarter_label(quarter)
            add(counts.get(quarter, 0), entries.get(quarter, 0), by="quarter", group=label, has_target=False)
    columns = {name: technical[name].tolist() for name in ("modality", "reference")}
    output.details.append(
        Detail("amendment_dates", {"date": technical["date"].dt.strftime("%Y-%m-%d").tolist(), **columns})
    )
    return output


AMENDMENT_COUNTS = Analysis(
    key="amendments",
    title="Acquisition guidelines",
    page="amendments",
    inputs=("amendments", "modalities", "milestones"),
    compute=compute,
    charts=all_charts,
    metrics=(TECHNICAL_AMENDMENTS,),
    details=(DetailTable("amendment_dates", safe=("date", "modality", "reference")),),
)
