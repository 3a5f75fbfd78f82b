"""An endpoint's settings, in the form that checks and analyses use."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from apps.reads import weights
from apps.reads.models import Scale
from apps.reads.presets import PRESETS
from apps.records import cells
from apps.stats.estimate import Floats

#: The units that nest within a subject, each with the column that tells its members apart.
UNITS = {"subject": "subject", "timepoint": "visit", "image": "image", "lesion": "lesion"}
#: What two readers of a subject's response can differ on.
OUTCOMES = ("progression", "progression_date", "best_response", "response_date")
#: The basis of the adjudication rate under a trigger of several bases.
COMBINED = "trigger"


@dataclass(frozen=True)
class Spec:
    key: str
    preset: str
    scale: str
    levels: list[str]
    off_scale: list[str]
    weights: str
    tolerance_pct: float | None
    response_levels: list[str]
    progression_levels: list[str]
    trigger: list[str]
    washout_days: int
    accepted_is_adjudication: bool

    @classmethod
    def of(cls, row: Any) -> Spec:
        preset = PRESETS.get(row.preset)
        return cls(
            key=row.key,
            preset=row.preset,
            scale=row.scale,
            levels=cells.unpack(row.levels),
            off_scale=cells.unpack(row.off_scale),
            weights=row.weights,
            tolerance_pct=None if pd.isna(row.tolerance_pct) else row.tolerance_pct,
            response_levels=list(preset.response_levels) if preset else cells.unpack(row.response_levels),
            progression_levels=list(preset.progression_levels) if preset else cells.unpack(row.progression_levels),
            trigger=cells.unpack(row.trigger) or ["subject"],
            washout_days=int(row.washout_days),
            accepted_is_adjudication=bool(row.accepted_is_adjudication),
        )

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Those of `OUTCOMES` that the endpoint's levels define."""
        return () if not self.progression_levels else OUTCOMES if self.response_levels else OUTCOMES[:3]

    @property
    def trigger_basis(self) -> str:
        return self.trigger[0] if len(self.trigger) == 1 else COMBINED

    @property
    def trigger_unit(self) -> str:
        """What goes to the adjudicator: the widest unit that the trigger names."""
        named = {basis if basis in UNITS else "subject" for basis in self.trigger}
        return next(unit for unit in UNITS if unit in named)

    @property
    def has_discordance(self) -> bool:
        return not self.is_continuous or self.tolerance_pct is not None

    @cached_property
    def weight_matrix(self) -> Floats:
        return weights.matrix(self.weights, len(self.levels))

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


def parse_trigger(cell: str) -> str:
    bases = [*UNITS, *OUTCOMES]
    basis = cells.one_of({name: name for name in bases}, bases)
    named = {basis(label) for label in cells.unpack(cells.labels(cell))}
    return cells.pack(name for name in bases if name in named)
