"""An endpoint's settings, in the form that checks and analyses use."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from apps.reads.models import Scale
from apps.reads.presets import PRESETS
from apps.records import cells


@dataclass(frozen=True)
class Spec:
    key: str
    preset: str
    scale: str
    levels: list[str]
    off_scale: list[str]
    weights: Any
    tolerance_pct: float | None

    @classmethod
    def of(cls, row: Any) -> Spec:
        tolerance = None if pd.isna(row.tolerance_pct) else row.tolerance_pct
        return cls(
            row.key,
            row.preset,
            row.scale,
            cells.unpack(row.levels),
            cells.unpack(row.off_scale),
            row.weights,
            tolerance,
        )

    @property
    def is_continuous(self) -> bool:
        return self.scale == Scale.CONTINUOUS

    @property
    def categories(self) -> list[str]:
        return self.levels + self.off_scale

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = PRESETS[self.preset].names if self.preset else {}
        return {cells.fold(name): level for name, level in [*names.items(), *((c, c) for c in self.categories)]}

    def parse(self, cell: str) -> str:
        """A read's value as it is stored, or "" for a missing read."""
        if self.is_continuous:
            return "" if cell.upper() == "NA" else cells.number_text(cells.number(cell))
        spelling = cells.fold(cell)
        if spelling not in self._spellings:
            if spelling == "na":
                return ""
            with suppress(ValueError):  # a spreadsheet's 2.0 is the level 2
                spelling = cells.number_text(cells.number(cell))
        if spelling not in self._spellings:
            raise ValueError(f"Use a level of {self.key}: {', '.join(self.categories)}.")
        return self._spellings[spelling]


def specs(endpoints: pd.DataFrame) -> dict[str, Spec]:
    return {row.key: Spec.of(row) for row in sorted(endpoints.itertuples(), key=lambda row: row.key)}
