"""Which two scans each subject gives to each comparison, and the groups into which comparisons break down."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.stats.estimate import Floats, Ints
from apps.volumetry import bases
from apps.volumetry.summaries import signed_pct

FEWEST_AT_A_SITE = 5
DAY_SPLITS = (30, 45)
SCAN_LABELS = ("diagnosis", "vendor", "model", "site")
#: By breakdown and group, the positions of the members.
Groups = dict[str, dict[str, Ints]]


@dataclass(frozen=True)
class Pairs:
    """Pairs of scans, as positions in `scans`, in each subject's order."""

    scans: pd.DataFrame
    basis: str
    first: Ints
    second: Ints
    side: str = "total"

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Ints | NDArray[np.bool_]) -> Pairs:
        return replace(self, first=self.first[chosen], second=self.second[chosen])

    def of(self, column: str) -> np.ndarray:
        """The first scan's."""
        return np.asarray(self.scans[column].array[self.first])

    def of_second(self, column: str) -> np.ndarray:
        return np.asarray(self.scans[column].array[self.second])

    @cached_property
    def volumes(self) -> Floats:
        return np.array([self.of(self.side), self.of_second(self.side)])

    @property
    def signed(self) -> Floats:
        return self.volumes[0] - self.volumes[1]

    @property
    def signed_pct(self) -> Floats:
        return signed_pct(self.volumes)

    @property
    def days_apart(self) -> Floats:
        return np.abs((self.of("scan_date") - self.of_second("scan_date")) / np.timedelta64(1, "D"))

    @property
    def is_usable(self) -> NDArray[np.bool_]:
        return ~self.of("spoilt") & (self.volumes.sum(axis=0) > 0)

    def earliest(self) -> Pairs:
        return self[np.unique(self.of("person"), return_index=True)[1]]

    def used(self) -> Pairs:
        """Each subject's earliest pair that has both volumes, from a visit with no failed scan."""
        return self[self.is_usable].earliest()

    def left_out(self) -> Pairs:
        """The pairs that would have been used, but for a failed scan or a missing volume."""
        earliest = self.earliest()
        return earliest[~earliest.is_usable]

    def groups(self) -> Groups:
        labels = {by: self.of(by) for by in SCAN_LABELS}
        if bases.kind(self.basis) != bases.RETEST:
            one, other = self.of("vendor"), self.of_second("vendor")
            labels |= vendor_labels((one != "") & (other != ""), one == other)
        return grouped(labels | day_labels(self.days_apart))


def vendor_labels(known: NDArray[np.bool_], same: NDArray[np.bool_]) -> dict[str, np.ndarray]:
    return {"vendor_match": np.select([~known, same], ["", "same"], "different")}


def day_labels(days: Floats) -> dict[str, np.ndarray]:
    splits = DAY_SPLITS if (days > 0).any() else ()
    return {f"days_{at}": np.select([days <= at, days > at], [f"0-{at}", f"over {at}"], "") for at in splits}


def days_spanned(scans: pd.DataFrame, column: str) -> Floats:
    """For each scan, the days from the first to the last dated scan of its session or occasion."""
    dates = scans["scan_date"].groupby(scans[column])
    return ((dates.transform("max") - dates.transform("min")) / pd.Timedelta(days=1)).to_numpy()


def grouped(labels: dict[str, np.ndarray]) -> Groups:
    """Those with no label are in no group."""
    found: Groups = {}
    for by, names in labels.items():
        codes, groups = pd.factorize(names, sort=True)
        members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        found[by] = {str(group): own for group, own in zip(groups, members, strict=False) if group}
    return found


def with_whole(groups: Groups, size: int) -> Iterator[tuple[str, str, Ints]]:
    yield "", "", np.arange(size)
    for by, members in groups.items():
        yield from ((by, group, own) for group, own in members.items())


def without_small_sites(groups: Groups, people: np.ndarray) -> Groups:
    large = {site: own for site, own in groups["site"].items() if len(set(people[own])) >= FEWEST_AT_A_SITE}
    return groups | {"site": large}


def all_pairs(scans: pd.DataFrame, side: str) -> list[Pairs]:
    """Every pair that the design holds, usable or not, for each basis in its order."""
    found = (*_retests(scans), *_between_fields(scans), *_between_scanners(scans))
    pairs = [Pairs(scans, basis, first, second, side) for basis, first, second in found if len(first)]
    return sorted(pairs, key=lambda own: bases.order(own.basis))


def _retests(scans: pd.DataFrame) -> Iterator[tuple[str, Ints, Ints]]:
    seconds = scans[scans.groupby("session").cumcount() == 1]
    for field, own in seconds.groupby("field_strength"):
        yield f"{bases.RETEST}:{field}".rstrip(":"), own.index.to_numpy() - 1, own.index.to_numpy()


def _firsts(scans: pd.DataFrame, column: str) -> pd.DataFrame:
    """For the visits that have two or more of the column's values, the position of the first scan with each."""
    firsts = scans.loc[scans[column] != "", ["occasion", column]].drop_duplicates()
    firsts = firsts[firsts["occasion"].duplicated(keep=False)].reset_index()
    return firsts.pivot(index="occasion", columns=column, values="index")


def _between_fields(scans: pd.DataFrame) -> Iterator[tuple[str, Ints, Ints]]:
    firsts = _firsts(scans, "field_strength")
    for low, high in combinations(sorted(firsts, key=float), 2):
        first, second = firsts[[high, low]].dropna().to_numpy(np.intp).T
        yield f"{bases.FIELD}:{high}-{low}", first, second


def travels(scans: pd.DataFrame) -> pd.DataFrame:
    """A row for each visit on two or more scanners and a column for each scanner: the position of its first scan."""
    return _firsts(scans, "scanner")


def _between_scanners(scans: pd.DataFrame) -> Iterator[tuple[str, Ints, Ints]]:
    if (firsts := travels(scans)).shape[1] == 2:
        first, second = firsts.to_numpy(np.intp).T
        yield bases.SCANNER, first, second
