"""Travelling subjects on three or more scanners. There is no one difference to take, so only the CV and ICCs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from apps.stats.estimate import Estimate, Ints
from apps.volumetry import summaries
from apps.volumetry.comparisons import day_labels, days_spanned, grouped, vendor_labels, with_whole


def figures(
    scans: pd.DataFrame, side: str, visits: pd.DataFrame
) -> Iterator[tuple[list[tuple[str, Estimate]], dict[str, Any]]]:
    """Each group's estimates and labels, from `comparisons.travels`.

    A visit spans several vendors, models and sites, so those make no groups.
    """
    positions = visits.to_numpy(float)
    scanned, at = ~np.isnan(positions), np.nan_to_num(positions).astype(np.intp)
    first = np.nanmin(positions, axis=1).astype(np.intp)
    table = np.where(scanned, scans[side].to_numpy()[at], np.nan)
    counts, people = (~np.isnan(table)).sum(axis=1), scans["person"].to_numpy()[first]
    usable = ~scans["spoilt"].to_numpy()[first] & (counts > 1) & (np.nansum(table, axis=1) > 0)
    vendors = scans["vendor"].to_numpy()
    labels = {"diagnosis": scans["diagnosis"].to_numpy()[first], **day_labels(days_spanned(scans, "occasion")[first])}
    labels |= vendor_labels(
        (vendors[at] != "").all(axis=1, where=scanned), (vendors[at] == vendors[first, None]).all(axis=1, where=scanned)
    )

    def earliest(chosen: Ints) -> Ints:
        return chosen[np.unique(people[chosen], return_index=True)[1]]

    used, complete = (earliest(np.flatnonzero(usable & (counts >= least))) for least in (2, table.shape[1]))
    for by, group, members in with_whole(grouped(labels), len(table)):
        own = np.intersect1d(used, members)
        cvs = 100 * np.nanstd(table[own], axis=1, ddof=1) / np.nanmean(table[own], axis=1)
        on_all = table[np.intersect1d(complete, members)]
        found = [*summaries.variation(cvs, (counts[own] - 1).sum()), *summaries.iccs(on_all)]
        yield found, {"by": by, "group": group, "out_of": len(set(people[members]))}
