import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its 95% interval, or no value and the reason why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    subjects: int = 0
    method: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Interval:
    low: float
    high: float
    method: str


def estimate(value: float, interval: Interval | None, n: int, subjects: int, name: str) -> Estimate:
    if interval is None or not (math.isfinite(interval.low) and math.isfinite(interval.high)):
        return Estimate(float(value), n=n, subjects=subjects, method=name)
    return Estimate(float(value), float(interval.low), float(interval.high), n, subjects, f"{name}; {interval.method}")


def undefined(reason: str, n: int = 0, subjects: int = 0) -> Estimate:
    return Estimate(None, n=n, subjects=subjects, reason=reason)


def finite(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError("Measurements must be finite numbers.")
    return array


def standardized(values: Floats) -> Floats | None:
    """Centred and scaled to at most 1, so that sums of squares keep their precision. None if nothing varies."""
    spread = np.ptp(values)
    return (values - values.mean()) / spread if spread else None
