"""Volumes regrouped as scans: one row for each, with its sides beside one another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from natsort import natsorted

from apps.cohort.visits import visit_ranks
from apps.metrics.declarations import METRICS
from apps.metrics.results import Result
from apps.metrics.snapshot import Snapshot
from apps.volumetry import anatomy
from apps.volumetry.options import Options
from apps.volumetry.units import VOLUME_UNITS

SCAN = ["subject", "visit", "field_strength", "scanner", "repeat"]
MEASURED_SIDES = ("total", "left", "right")
_TEXTS = ("vendor", "model", "site", "qc_reason")


@dataclass(frozen=True)
class Series:
    """One method's scans of one structure."""

    method: str
    structure: str
    options: Options
    #: In each subject's order: by visit, field strength, scanner and repeat. `occasion` numbers a subject's visit and
    #: `session` its scans on one scanner. `key` names a scan across methods. A failed scan has no volumes, and
    #: spoils its occasion.
    scans: pd.DataFrame

    @cached_property
    def sides(self) -> list[str]:
        """Those with volumes. The first is the one that the study is judged on."""
        return [side for side in MEASURED_SIDES if self.scans[side].notna().any()] or ["total"]

    @property
    def has_mean(self) -> bool:
        sides = self.sides
        return "total" in sides and (len(sides) == len(MEASURED_SIDES) or self.structure in anatomy.PAIRED)

    def endpoint(self, side: str) -> str:
        return f"{self.method}/{self.structure}/{side}"


def all_series(snapshot: Snapshot) -> Iterator[Series]:
    volumes = snapshot["volumes"]
    for (method, structure), rows in volumes.groupby(["method", "structure"]):
        options = Options.of(snapshot["volumetry_settings"], method)
        if structure in options.structures:
            yield Series(method, structure, options, _scans(rows, snapshot["subjects"]))


def _scans(rows: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("side", ascending=False)  # where a scan's sides disagree, row order must not decide
    rows = rows.assign(qc_reason=rows["qc_reason"].where(rows["qc"] == "fail", ""))
    scan = rows.groupby(SCAN, sort=False).ngroup().to_numpy()
    first = np.unique(scan, return_index=True)[1]
    scans = rows.iloc[first][SCAN].reset_index(drop=True)
    for name in (*_TEXTS, "icv", "scan_date"):
        filled = np.flatnonzero(rows[name] != "" if name in _TEXTS else rows[name].notna())[::-1]
        source = first.copy()
        source[scan[filled]] = filled
        scans[name] = rows[name].to_numpy()[source]
    scans["key"] = pd.MultiIndex.from_frame(scans[SCAN]).to_flat_index()
    scans["failed"] = np.bincount(scan, rows["qc"] == "fail") > 0
    for side in MEASURED_SIDES:
        own, volumes = (rows["side"] == side).to_numpy(), np.full(len(scans), np.nan)
        volumes[scan[own]] = rows["volume"].to_numpy()[own]
        scans[side] = np.where(scans["failed"], np.nan, volumes)
    scans["total"] = scans["total"].fillna(scans["left"] + scans["right"])
    known = subjects.set_index("subject").reindex(scans["subject"])
    scans["diagnosis"] = known["diagnosis"].fillna("").to_numpy()
    scans["site"] = np.where(scans["site"] == "", known["site"].fillna(""), scans["site"])
    return _in_order(scans)


def _in_order(scans: pd.DataFrame) -> pd.DataFrame:
    session = scans.groupby(SCAN[:-1], sort=False).ngroup()
    scanners = pd.Index(natsorted(sorted(scans["scanner"].unique())), dtype=object)
    order = pd.DataFrame(
        {
            "subject": pd.factorize(scans["subject"], sort=True)[0],
            "visit": visit_ranks(scans),
            "tesla": scans["field_strength"].replace("", "inf").astype(float),
            "began": scans["scan_date"].groupby(session).transform("min"),
            "scanner": scanners.get_indexer(scans["scanner"]),
            "repeat": scans["repeat"],
        }
    )
    order = order.sort_values(list(order))
    scans = scans.loc[order.index].reset_index(drop=True)
    scans["person"] = order["subject"].to_numpy()
    scans["occasion"] = scans.groupby(["person", "visit"], sort=False).ngroup()
    scans["session"] = pd.factorize(session[order.index])[0]
    scans["spoilt"] = scans["failed"].groupby(scans["occasion"]).transform("any")
    return scans


def as_mean(result: Result, series: Series) -> Result:
    """A result for both sides together, restated for their mean, which is exactly half."""
    mean = replace(result, endpoint=series.endpoint("mean"), headline=False, has_target=False)
    if METRICS[result.metric].unit in VOLUME_UNITS:
        mean.value, mean.low, mean.high = (None if x is None else x / 2 for x in (mean.value, mean.low, mean.high))
    mean.comparison = result.comparison and result.comparison.removesuffix("total") + "mean"
    return mean
