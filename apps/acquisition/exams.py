"""The analysis of a study's exams."""

from datetime import date

import pandas as pd

from apps.acquisition.amendments import quarter_label
from apps.acquisition.exam_charts import all_charts
from apps.acquisition.exam_metrics import BASES, RATES, TURNAROUNDS
from apps.acquisition.quality import add_quality
from apps.acquisition.turnaround import add_turnaround
from apps.metrics.declarations import Analysis, DetailTable
from apps.metrics.results import Output
from apps.metrics.snapshot import Snapshot


def compute(snapshot: Snapshot, today: date) -> Output:
    output = Output()
    if len(snapshot["exams"]):
        exams = _prepared(snapshot["exams"], snapshot["subjects"])
        has_ended = snapshot["milestones"]["event"].isin(["database_lock", "cancelled"]).any()
        add_quality(output, exams, snapshot["amendments"])
        add_turnaround(output, exams, None if has_ended else today)
    return output


def _prepared(exams: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    exams = exams.sort_values(["subject", "visit", "modality"], ignore_index=True)
    usual_site = subjects.set_index("subject")["site"].reindex(exams["subject"], fill_value="").to_numpy()
    day = exams["scan_date"].fillna(exams["received_date"]).fillna(exams["qc_date"])
    positions, quarters = pd.factorize(day.dt.to_period("Q"))
    return exams.assign(
        site=exams["site"].where(exams["site"] != "", usual_site),
        subject_number=pd.factorize(exams["subject"])[0],
        quarter=pd.Index([*map(quarter_label, quarters), ""])[positions],
    )


EXAM_QUALITY = Analysis(
    key="exams",
    title="Exam quality",
    page="exam-quality",
    inputs=("exams", "subjects", "amendments", "milestones"),
    compute=compute,
    charts=all_charts,
    metrics=(*RATES, *TURNAROUNDS),
    details=(DetailTable("site_limits"), DetailTable("waiting_exams")),
    bases=BASES,
)
