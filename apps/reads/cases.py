"""An endpoint's reads as arrays, grouped into cases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.reads.scales import UNITS, Spec
from apps.stats.estimate import Ints


@dataclass(frozen=True)
class Reads:
    """Arrays with an entry for each read, sorted by case and then by reader."""

    #: The reads' rows, which `row` indexes.
    frame: pd.DataFrame
    row: Ints
    #: The number of each read's subject, timepoint, image and lesion. The last is its case.
    unit: dict[str, Ints]
    reader: Ints
    #: A measurement, or an index into the endpoint's categories.
    value: NDArray[np.float64] | Ints

    @classmethod
    def of(cls, frame: pd.DataFrame, spec: Spec) -> Reads:
        unit, ids = {}, np.zeros(len(frame), dtype=np.intp)
        for name, column in UNITS.items():
            codes, labels = pd.factorize(frame[column], sort=True)
            if len(labels) > 1:
                ids = np.unique(ids * len(labels) + codes, return_inverse=True)[1]
            unit[name] = ids
        cells = frame["value"].to_numpy()
        value = (
            cells.astype(float) if spec.is_continuous else pd.Index(spec.categories, dtype=object).get_indexer(cells)
        )
        reader = frame["reader"].cat.codes.to_numpy(np.intp)
        return cls(frame, np.arange(len(frame)), unit, reader, value).take(np.lexsort((reader, ids)))

    def take(self, which: Ints | NDArray[np.bool_]) -> Reads:
        units = {name: ids[which] for name, ids in self.unit.items()}
        return Reads(self.frame, self.row[which], units, self.reader[which], self.value[which])

    @cached_property
    def starts(self) -> Ints:
        """The position of each case's first read."""
        return np.flatnonzero(np.diff(self.unit["lesion"], prepend=-1))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.row))

    @cached_property
    def case(self) -> Ints:
        """Each read's case, numbered from 0 with no gaps."""
        return np.repeat(np.arange(len(self.starts)), self.sizes)

    @property
    def subjects(self) -> Ints:
        """Each case's subject."""
        return self.unit["subject"][self.starts]

    @cached_property
    def readers(self) -> Ints:
        return np.flatnonzero(np.bincount(self.reader))

    def read_by(self, at_least: int) -> Reads:
        """The cases with that many reads."""
        return self if self.sizes.min(initial=at_least) >= at_least else self.take(self.sizes[self.case] >= at_least)

    def code(self, reader: int | np.intp) -> str:
        return self.frame["reader"].cat.categories[reader]

    def labels(self, column: str, positions: Ints) -> list[str]:
        return self.frame[column].to_numpy()[self.row[positions]].tolist()
