"""Who was scanned: each paper's table 1. It stands apart so that a change to outcomes recomputes only this."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from apps.cohort.apoe import carries_e4
from apps.metrics.results import Output
from apps.metrics.snapshot import Snapshot
from apps.records.cells import fold
from apps.stats.estimate import Estimate
from apps.stats.rates import rate
from apps.volumetry.comparisons import all_pairs, travels
from apps.volumetry.scans import Series, all_series
from apps.volumetry.summaries import mean_and_sd, plain


def compute(snapshot: Snapshot, today: date) -> Output:
    output = Output()
    for series in all_series(snapshot):
        scans, endpoint = _compared(series), series.endpoint("total")
        people = snapshot["subjects"].set_index("subject").reindex(scans["subject"].unique())
        people["mmse"] = _baseline_mmse(snapshot["outcomes"]).reindex(people.index)
        genotypes = sorted({status for status in people["apoe"].dropna() if "/" in status})
        groups = [("diagnosis", group, own) for group, own in people.groupby("diagnosis") if group]
        for by, group, own in [("", "", people), *groups]:
            for metric, estimate, labels in _described(own, genotypes):
                output.add(metric, estimate, out_of=len(own), endpoint=endpoint, by=by, group=group, **labels)
        counts = scans[scans["vendor"] != ""].groupby(["field_strength", "vendor"])["person"].nunique()
        for (field, vendor), count in counts.items():
            output.add(
                "subjects_scanned", plain(count, count), endpoint=endpoint, basis=field, by="vendor", group=vendor
            )
    return output


def _compared(series: Series) -> pd.DataFrame:
    """The scans that some comparison uses; in a study with no comparison, all that passed."""
    scans = series.scans
    used = [pairs.used() for pairs in all_pairs(scans, series.sides[0])]
    travelled = scans["occasion"].isin(travels(scans).index) & ~scans["spoilt"]
    positions = np.unique(np.concatenate([np.flatnonzero(travelled), *(np.r_[p.first, p.second] for p in used)]))
    return scans.iloc[positions] if len(positions) else scans[~scans["failed"]]


def _baseline_mmse(outcomes: pd.DataFrame) -> pd.Series:
    names = [name for name in outcomes["measure"].unique() if fold(name) == "mmse"]
    return outcomes[outcomes["measure"].isin(names) & (outcomes["month"] == 0)].set_index("subject")["value"]


def _described(people: pd.DataFrame, genotypes: list[str]) -> Iterator[tuple[str, Estimate, dict[str, Any]]]:
    yield "cohort_size", plain(len(people), len(people)), {}
    if len(sex := people["sex"][people["sex"].isin(["F", "M"])]):
        yield "cohort_female", rate(sex == "F"), {}
    for name in ("age", "mmse"):
        if len(values := people[name].dropna().to_numpy(float)):
            yield from ((metric, estimate, {}) for metric, estimate in mean_and_sd(f"cohort_{name}", values))
    if apoe := [status for status in people["apoe"].dropna() if status]:
        yield "cohort_apoe4", rate([carries_e4(status) for status in apoe]), {}
    typed = [status for status in apoe if status in genotypes]
    for genotype in genotypes if typed else ():
        yield "cohort_genotype", rate([status == genotype for status in typed]), {"basis": genotype}
