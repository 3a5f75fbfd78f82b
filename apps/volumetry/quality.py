"""Failed scans, and scans that passed but look wrong."""

import numpy as np
import pandas as pd

from apps.metrics.results import Detail, Output
from apps.stats.estimate import Estimate, Ints
from apps.stats.rates import rate
from apps.volumetry.comparisons import SCAN_LABELS, grouped, without_small_sites
from apps.volumetry.scans import MEASURED_SIDES, SCAN, Series

#: One side more than this many times the other. Even in AD, a tenth or a fifth is usual.
GROSS_ASYMMETRY = 1.5
MOST_LISTED = 200


def add_failures(output: Output, series: Series) -> None:
    scans, endpoint = series.scans, series.endpoint("total")
    failed, people = scans["failed"].to_numpy(), scans["person"].to_numpy()

    def share(events: np.ndarray, own: Ints | slice = slice(None)) -> Estimate:
        return rate(events[own], np.unique(people[own], return_inverse=True)[1])

    output.add("failure_rate", share(failed), endpoint=endpoint)
    labels = {by: scans[by].to_numpy() for by in ("field_strength", *SCAN_LABELS)}
    for by, groups in without_small_sites(grouped(labels), people).items():
        for group, own in groups.items():
            output.add("failure_rate", share(failed, own), endpoint=endpoint, by=by, group=group)
    reasons = scans["qc_reason"].replace("", "No reason given").where(failed, "").to_numpy()
    for reason in sorted(set(reasons[failed])):
        output.add("failure_rate", share(reasons == reason), endpoint=endpoint, by="reason", group=reason)


def add_oddities(output: Output, series: Series) -> None:
    """Counts, and for the unblinded a list. The scans stay in every analysis until someone corrects or fails them."""
    scans, endpoint = series.scans, series.endpoint("total")
    sides = scans[list(MEASURED_SIDES)]
    is_repeat = scans["session"].duplicated()
    first = sides.iloc[np.flatnonzero(~is_repeat)[scans["session"]]].set_axis(scans.index)
    equal = ((sides == first) & (sides > 0))[is_repeat & (sides.notna() & first.notna()).any(axis=1)]
    ratio = (scans["left"] / scans["right"]).dropna()
    lopsided = (ratio > GROSS_ASYMMETRY) | (ratio < 1 / GROSS_ASYMMETRY)
    listed = []
    for metric, odd in (("identical_repeats", equal.any(axis=1)), ("gross_asymmetries", lopsided)):
        if len(odd):
            count = Estimate(float(odd.sum()), n=len(odd), subjects=scans["person"][odd.index].nunique())
            output.add(metric, count, endpoint=endpoint)
        own = scans.loc[odd.index[odd][:MOST_LISTED], [*SCAN, *MEASURED_SIDES]]
        same = ["" if metric != "identical_repeats" else _equal_sides(equal.loc[at]) for at in own.index]
        listed.append(own.assign(metric=metric, equal=same).astype(object))
    table = pd.concat(listed)
    output.details.append(Detail("odd_scans", table.where(table.notna(), None).to_dict("list"), endpoint))


def _equal_sides(equal: pd.Series) -> str:
    return " and ".join(side for side in ("left", "right") if equal[side]) or "total"
