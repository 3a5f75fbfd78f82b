"""A study's volumetry settings, as they apply to one method."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
from django.db.models import Q

from apps.records.cells import fold, unpack
from apps.records.store import Stored
from apps.volumetry.datasets import SETTINGS
from apps.volumetry.models import HIPPOCAMPUS


@dataclass(frozen=True)
class Options:
    structures: tuple[str, ...]
    margin_pct: float
    control: str
    target: str
    outcome_month: float
    noise_pct: float | None

    @classmethod
    def of(cls, settings: pd.DataFrame, method: str) -> Options:
        """The method's own settings, else the study's, else the defaults."""
        rows = {row["method"]: row for row in settings.to_dict("records")}
        row = rows.get(method) or rows.get("") or {name: column.default for name, column in SETTINGS.columns.items()}
        return cls(
            structures=tuple(unpack(row["structures"])) or (HIPPOCAMPUS,),
            margin_pct=row["margin_pct"],
            control=row["control"],
            target=row["target"],
            outcome_month=row["outcome_month"],
            noise_pct=None if pd.isna(row["noise_pct"]) else row["noise_pct"],
        )

    def is_control(self, diagnosis: str) -> bool:
        return fold(diagnosis) == fold(self.control)

    def is_target(self, diagnosis: str) -> bool:
        return fold(diagnosis) == fold(self.target)


def analysed_volumes(stored: Stored) -> Q:
    """The structures that any method's settings may choose. The others are not even read."""
    chosen = (name for listed in stored.rows(SETTINGS.name)["structures"] for name in unpack(listed))
    return Q(structure__in=sorted({HIPPOCAMPUS, *chosen}))
