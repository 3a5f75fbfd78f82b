"""An endpoint's reads as arrays, grouped into cases."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.cohort.visits import visit_ranks
from apps.reads.models import Role
from apps.reads.scales import UNITS, Spec
from apps.stats.estimate import Ints

Mask = NDArray[np.bool_]


def run_starts(ids: Ints) -> Ints:
    """The position at which each run of equal ids begins."""
    return np.flatnonzero(np.diff(ids, prepend=-1))


def groups(ids: Ints) -> list[Ints]:
    """The positions of each distinct id, in their order."""
    order = np.argsort(ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(ids[order])) + 1) if len(ids) else []


def day_texts(days: NDArray[np.datetime64]) -> list[str]:
    return [day.isoformat() if day else "" for day in days.tolist()]


@dataclass(frozen=True)
class Reads:
    """Arrays with an entry for each read, sorted by case, reader and occasion."""

    #: The reads' rows, which `row` indexes.
    frame: pd.DataFrame
    row: Ints
    #: The number of each read's subject, timepoint, image and lesion. The last is its case.
    unit: dict[str, Ints]
    #: Orders a subject's timepoints.
    time: Ints
    reader: Ints
    #: A measurement, or an index into the endpoint's categories.
    value: NDArray[Any]

    @classmethod
    def of(cls, frame: pd.DataFrame, spec: Spec) -> Reads:
        unit, ids = {}, np.zeros(len(frame), dtype=np.intp)
        time = visit_ranks(frame)
        for name, column in UNITS.items():
            codes = time if name == "timepoint" else pd.factorize(frame[column], sort=True)[0]
            if codes.any():
                ids = np.unique(ids * (codes.max() + 1) + codes, return_inverse=True)[1]
            unit[name] = ids
        cells = frame["value"].to_numpy()
        value = (
            cells.astype(float) if spec.is_continuous else pd.Index(spec.categories, dtype=object).get_indexer(cells)
        )
        reader = frame["reader"].cat.codes.to_numpy(np.intp)
        order = np.lexsort((frame["occasion"].to_numpy(), reader, ids))
        return cls(frame, np.arange(len(frame)), unit, time, reader, value).take(order)

    def take(self, which: Ints | Mask) -> Reads:
        units = {name: ids[which] for name, ids in self.unit.items()}
        return Reads(self.frame, self.row[which], units, self.time[which], self.reader[which], self.value[which])

    def having(self, values: NDArray[Any]) -> Reads:
        return replace(self, value=values)

    def by(self, role: Role, last_occasion: int = 1) -> Reads:
        return self.take((self.column("role") == role.value) & (self.column("occasion") <= last_occasion))

    @cached_property
    def starts(self) -> Ints:
        """The position of each case's first read."""
        return run_starts(self.unit["lesion"])

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.row))

    @cached_property
    def case(self) -> Ints:
        """Each read's case, numbered from 0 with no gaps."""
        return np.repeat(np.arange(len(self.starts)), self.sizes)

    def units(self, name: str) -> Ints:
        """Each case's subject, timepoint, image or lesion."""
        return self.unit[name][self.starts]

    @cached_property
    def subjects(self) -> Ints:
        return self.units("subject")

    @cached_property
    def readers(self) -> Ints:
        return np.flatnonzero(np.bincount(self.reader))

    @cached_property
    def read_on(self) -> NDArray[np.datetime64]:
        return self.column("read_date").astype("datetime64[D]")

    def read_by(self, at_least: int) -> Reads:
        """The cases with that many reads."""
        return self if self.sizes.min(initial=at_least) >= at_least else self.take(self.sizes[self.case] >= at_least)

    @cached_property
    def _codes(self) -> list[str]:
        return self.frame["reader"].cat.categories.tolist()

    def code(self, reader: int | np.intp) -> str:
        return self._codes[reader] if reader >= 0 else ""

    def column(self, name: str, positions: Ints | slice = slice(None)) -> NDArray[Any]:
        return self.frame[name].to_numpy()[self.row[positions]]

    def labels(self, positions: Ints, unit: str = "lesion") -> list[tuple[str, ...]]:
        """The subject, visit and so on of those reads, as far down as the unit."""
        columns = list(UNITS.values())[: list(UNITS).index(unit) + 1]
        return list(zip(*(self.column(name, positions) for name in columns), strict=True))

    def names(self, positions: Ints, unit: str = "lesion") -> list[str]:
        return [" · ".join(filter(None, labels)) for labels in self.labels(positions, unit)]
