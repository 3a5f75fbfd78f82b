"""How volumetry's figures are written."""

import math

from apps.metrics.units import MEASURED, Unit


class _PValue(Unit):
    def number(self, value: float, decimals: int | None = None) -> str:
        return "< 0.001" if value < 0.001 else super().number(value, decimals)


P_VALUE = _PValue("p-value", 3, bounds=(0, 1))
MM3 = Unit("mm³", 1, " mm³")
MM3_A_YEAR = Unit("mm³ for each year", 1, " mm³ a year")
MM3_PER_ML = Unit("mm³ for each ml of ICV", 2, " mm³ per ml")
PERCENT = Unit("percent, so that 2 is 2%", 2, "%", bounds=(0, math.inf))
RATIO = Unit("ratio", 2, "×", bounds=(0, math.inf))
SHARE = Unit("share, so that 0.2 is 20%", 1, "%", factor=100, bounds=(0, math.inf))
CORRELATION = Unit("coefficient, at most 1", 3, bounds=(-1, 1))
STANDARD_DEVIATIONS = Unit("standard deviations", 2)
YEARS = Unit("years", 1)
POINTS = Unit("points", 1)
#: Those that scale with the volumes.
VOLUME_UNITS = (MEASURED, MM3, MM3_A_YEAR, MM3_PER_ML)
