"""The days that each step from scan to read takes, and the exams that are still waiting."""

from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from apps.acquisition.datasets import STEPS
from apps.acquisition.exam_metrics import TURNAROUNDS
from apps.acquisition.models import Quality
from apps.acquisition.quality import COMPARISON, groups
from apps.metrics.results import Detail, Output
from apps.stats.estimate import Estimate, Ints, undefined
from apps.stats.percentiles import percentile

WAITING_LISTED = 25
WAITING_COLUMNS = ("subject", "visit", "modality", "site", "step", "days")


def add_turnaround(output: Output, exams: pd.DataFrame, today: date | None) -> None:
    """With no `today` the study has ended, and a missing date is missing data rather than a wait."""
    subjects, waits = exams["subject_number"].to_numpy(), []

    def add(key: str, days: Any, share: float, rows: Ints, **labels: Any) -> None:
        used = rows[~np.isnan(days[rows])]
        found: Estimate = percentile(days[used], share, subjects[used])
        if not len(used):
            found = undefined("No exam has both dates.")
        elif labels.get("basis") in ("open", "oldest"):
            found = replace(found, low=None, high=None, method="Calendar dates")  # all of them, not a sample
        output.add(key, found, out_of=len(rows), **labels)

    everything = np.arange(len(exams))
    for metric, (since, until) in zip(TURNAROUNDS, pairwise(STEPS), strict=True):
        days = (exams[until] - exams[since]).dt.days.to_numpy(float)
        add(metric.key, days, 0.5, everything, headline=not np.isnan(days).all(), comparison=COMPARISON)
        add(metric.key, days, 0.9, everything, basis="p90", has_target=False)
        if since == "scan_date":
            for site, rows in groups(exams["site"]).items():
                add(metric.key, days, 0.5, rows, by="site", group=site)
        waiting = _waiting(exams, since, until)
        if today is None or not waiting.any():
            continue
        output.open_clock = True
        ages = (pd.Timestamp(today) - exams[since]).dt.days.to_numpy(float)
        rows = np.flatnonzero(waiting & (ages >= 0))
        if len(rows):
            add(metric.key, ages, 0.5, rows, basis="open", has_target=False)
            add(metric.key, ages, 1, rows, basis="oldest", has_target=False)
            waits.append(exams.iloc[rows].assign(step=metric.title, days=ages[rows].astype(int)))
    if waits:
        oldest = pd.concat(waits).sort_values("days", ascending=False, kind="stable").head(WAITING_LISTED)
        output.details.append(Detail("waiting_exams", {name: oldest[name].tolist() for name in WAITING_COLUMNS}))


def _waiting(exams: pd.DataFrame, since: str, until: str) -> Any:
    """Exams that began the step, and show no sign of having finished it."""
    if exams[until].isna().all():
        return np.zeros(len(exams), dtype=bool)  # the study doesn't record this step
    later = list(STEPS)[list(STEPS).index(until) :]
    quality = exams["quality"]
    is_due = quality != Quality.NON_EVALUABLE.value if until == "read_date" else quality == ""
    return (exams[since].notna() & exams[later].isna().all(axis=1) & is_due).to_numpy()
