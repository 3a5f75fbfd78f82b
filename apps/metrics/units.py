"""How each kind of figure is written."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    name: str
    #: None gives three significant digits.
    decimals: int | None
    suffix: str = ""
    factor: float = 1
    #: What a target may be.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    #: Words in place of 0 and 1.
    words: tuple[str, str] | None = None

    def number(self, value: float, decimals: int | None = None) -> str:
        if self.words:
            return self.words[bool(value)]
        value *= self.factor
        decimals = self.decimals if decimals is None else decimals
        if decimals is None:
            decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 8) if value else 0
        return f"{value:z,.{decimals}f}".replace("-", "−")

    def text(self, value: float, decimals: int | None = None) -> str:
        return self.number(value, decimals) + self.suffix


COEFFICIENT = Unit("coefficient, at most 1", 2, bounds=(-1, 1))
RATE = Unit("share, from 0 to 1", 1, "%", factor=100, bounds=(0, 1))
WEEKS = Unit("weeks", 1, " weeks", bounds=(0, math.inf))
DAYS = Unit("days", 0, " days", bounds=(0, math.inf))
COUNT = Unit("count", 0, bounds=(0, math.inf))
YES_NO = Unit("1 for yes, 0 for no", 0, bounds=(0, 1), words=("No", "Yes"))
MEASURED = Unit("the endpoint's own", None)
