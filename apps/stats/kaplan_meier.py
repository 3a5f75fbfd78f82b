"""Kaplan and Meier's (1958) estimate, for waits of which some have not ended."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from apps.stats.estimate import Floats, finite

Quartiles = tuple[float | None, float | None, float | None]


@dataclass(frozen=True)
class Curve:
    #: The times at which a wait ended, and the share that have ended by each.
    times: Floats
    ended: Floats

    @classmethod
    def of(cls, waits: ArrayLike, censored: ArrayLike) -> Curve:
        """A wait that is censored at the time when another ends was still at risk then."""
        waits, censored = finite(waits), np.asarray(censored, dtype=bool)
        times, events = np.unique(waits[~censored], return_counts=True)
        at_risk = len(waits) - np.searchsorted(np.sort(waits), times)
        return cls(times, 1 - np.cumprod(1 - events / at_risk))

    def quantile(self, share: float) -> float | None:
        """The first time that the curve reaches `share`, or None if it never does."""
        at = np.searchsorted(self.ended, share - 1e-9)  # a product that is 1/2 on paper may fall just short
        return float(self.times[at]) if at < len(self.times) else None

    @property
    def quartiles(self) -> Quartiles:
        return self.quantile(0.25), self.quantile(0.5), self.quantile(0.75)
