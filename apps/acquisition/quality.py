"""How often exams fall short: where, when, why, and whether amendments helped."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from apps.acquisition import exam_metrics as declared
from apps.acquisition.exam_metrics import NOT_METHOD, QUALITY_ISSUE_RATE, RATES
from apps.acquisition.models import Cause, Quality
from apps.metrics.declarations import Metric
from apps.metrics.results import AMBER, RED, Detail, Output, Result
from apps.stats import exact, rates, site_funnel
from apps.stats.estimate import Ints, undefined

COMPARISON = "exams"
CAUSES = (*Cause.values, "unknown")
KINDS = (declared.SUBOPTIMAL_RATE, declared.NON_EVALUABLE_RATE)


def amendment_label(modality: str, reference: str) -> str:
    return f"{modality} · {reference}"


class Rates:
    """Adds rates over some of the exams, given by their positions. Unchecked ones count as excluded."""

    def __init__(self, output: Output, exams: pd.DataFrame) -> None:
        self.output, self.subjects = output, exams["subject_number"].to_numpy()
        quality, cause = exams["quality"].to_numpy(), exams["cause"].to_numpy()
        self.checked = quality != ""
        failed = self.checked & (quality != Quality.PASS.value)
        self.causes = {name: cause == (name if name in Cause.values else "") for name in CAUSES}
        self.events = {
            declared.SUBOPTIMAL_RATE.key: quality == Quality.SUBOPTIMAL.value,
            declared.NON_EVALUABLE_RATE.key: quality == Quality.NON_EVALUABLE.value,
            QUALITY_ISSUE_RATE.key: failed,
            declared.METHOD_ISSUE_RATE.key: failed & self.causes[Cause.METHOD],
            declared.SITE_ISSUE_RATE.key: failed & self.causes[Cause.SITE],
        }

    def add(self, metrics: Iterable[Metric], rows: Ints, only: Any = None, **labels: Any) -> list[Result]:
        used, added = rows[self.checked[rows]], []
        for metric in metrics:
            events = self.events[metric.key][used] & (True if only is None else only[used])
            found = rates.rate(events, self.subjects[used]) if len(used) else undefined("No exam has been checked.")
            added.append(self.output.add(metric.key, found, out_of=len(rows), **labels))
        return added


def groups(labels: pd.Series) -> dict[str, Ints]:
    """The positions of each label but the empty one, in the labels' order."""
    return {label: rows for label, rows in sorted(labels.groupby(labels).indices.items()) if label}


def add_quality(output: Output, exams: pd.DataFrame, amendments: pd.DataFrame) -> None:
    table, everything = Rates(output, exams), np.arange(len(exams))
    table.add(KINDS, everything, headline=True, comparison=COMPARISON)
    table.add([metric for metric in RATES if metric not in KINDS], everything)
    for cause, has_it in table.causes.items():
        table.add((*KINDS, QUALITY_ISSUE_RATE), everything, has_it, by="cause", group=cause, has_target=False)
    for by in ("modality", "quarter"):
        for group, rows in groups(exams[by]).items():
            table.add(RATES, rows, by=by, group=group, has_target=by == "modality")
    _add_sites(table, groups(exams["site"]))
    _add_amendments(table, exams, amendments[amendments["technical"].astype(bool)])


def _add_sites(table: Rates, sites: dict[str, Ints]) -> None:
    own_fault, compared = ~table.causes[Cause.METHOD], []
    for site, rows in sites.items():
        labels: dict[str, Any] = {"by": "site", "group": site}
        table.add(KINDS, rows, **labels)
        [result] = table.add([QUALITY_ISSUE_RATE], rows, own_fault, basis=NOT_METHOD, has_target=False, **labels)
        if result.n:
            compared.append((result, rows[table.checked[rows]]))
    if len(compared) < 2:
        return
    used, sizes = np.concatenate([rows for _, rows in compared]), np.array([result.n for result, _ in compared])
    events = (table.events[QUALITY_ISSUE_RATE.key] & own_fault)[used]
    pooled = float(events.mean())
    effect = site_funnel.design_effect(events, np.repeat(np.arange(len(sizes)), sizes), table.subjects[used])
    tested = max(1, int((sizes >= declared.FEWEST_EXAMS).sum()))
    chances = site_funnel.upper_tail([result.value or 0 for result, _ in compared], sizes / effect, pooled) * tested
    for (result, _), chance in zip(compared, chances, strict=True):
        result.flag = RED if chance < declared.RED_CHANCE else AMBER if chance < declared.AMBER_CHANCE else ""
    n = np.geomspace(max(1, sizes.min() * 0.8), sizes.max() * 1.1, 60)
    columns = {
        "n": n,
        "pooled": np.full(len(n), pooled),
        "low": exact.limits(n / effect, pooled, 0.025)[0],
        "high": exact.limits(n / effect, pooled, 0.025)[1],
        "flag": exact.limits(n / effect, pooled, declared.AMBER_CHANCE / tested)[1],
    }
    table.output.details.append(Detail("site_limits", {name: values.tolist() for name, values in columns.items()}))


def _add_amendments(table: Rates, exams: pd.DataFrame, technical: pd.DataFrame) -> None:
    """An exam scanned on an amendment's date counts as after it."""
    modalities, scanned = groups(exams["modality"]), exams["scan_date"].to_numpy()
    for modality, own in technical.sort_values(["date", "reference"]).groupby("modality"):
        rows = modalities.get(modality, np.arange(0))
        rows = rows[~np.isnat(scanned[rows])]
        dates = np.unique(own["date"].to_numpy())
        period = np.searchsorted(dates, scanned[rows], "right")
        for reference, at in zip(own["reference"], np.searchsorted(dates, own["date"].to_numpy()), strict=True):
            for basis, wanted in (("before", at), ("after", at + 1)):
                table.add(
                    (QUALITY_ISSUE_RATE, declared.METHOD_ISSUE_RATE),
                    rows[period == wanted],
                    basis=basis,
                    by="amendment",
                    group=amendment_label(modality, reference),
                    has_target=False,
                )
