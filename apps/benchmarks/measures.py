"""What makes results alike enough to compare, and the quartiles of a set of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.db.models import Q
from django.urls import reverse

from apps.metrics.declarations import ANALYSES, METRICS, Metric
from apps.metrics.results import OK
from apps.reads.presets import PRESETS
from apps.reads.scales import COMBINED
from apps.records.cells import fold
from apps.stats.kaplan_meier import Curve, Quartiles

ADJUDICATION = "adjudication_rate"


class Measure(NamedTuple):
    """Only results of one measure are ever compared."""

    analysis: str
    metric: str
    basis: str
    comparison: str

    @property
    def declared(self) -> Metric:
        return METRICS[self.metric]

    @property
    def is_timed(self) -> bool:
        """Whether some of its values are clocks that are still running."""
        return self in CHARTER_TIMES

    @property
    def endpoint(self) -> str:
        """The preset's key, or a method, structure and side. Empty where every study measures the same thing."""
        first = self.comparison.partition("|")[0]
        return "" if first == self.analysis else first

    @property
    def name(self) -> str:
        """A rate is an adjudication rate under a charter's trigger, which by default is the subject."""
        is_discordance = self.metric == ADJUDICATION and self.basis not in ("", "subject", COMBINED)
        return "Discordance" if is_discordance else self.declared.title

    @property
    def title(self) -> str:
        basis = ANALYSES[self.analysis].bases.get(self.basis, self.basis)
        return f"{self.name} · {basis}" if basis and self.basis != "inter" else self.name

    @property
    def section(self) -> str:
        what = PRESETS[self.endpoint].title if self.endpoint in PRESETS else self.endpoint.replace("/", ", ")
        return ": ".join(filter(None, (ANALYSES[self.analysis].title, what)))

    @property
    def conditions(self) -> str:
        return ", ".join(self.comparison.split("|")[1:])

    @property
    def order(self) -> tuple[object, ...]:
        return list(ANALYSES).index(self.analysis), self.endpoint, list(METRICS).index(self.metric), self

    @property
    def query(self) -> dict[str, str]:
        return {"metric": self.metric, "basis": self.basis, "like": self.comparison}

    @property
    def url(self) -> str:
        return f"{reverse('scorecard')}?{urlencode(self.query)}"


CHARTER_TIMES = TIME_TO_SIGN, WITH_SPONSOR, WITH_CRO = tuple(
    Measure("charter", metric, "", "charter")
    for metric in ("charter_weeks", "charter_sponsor_weeks", "charter_cro_weeks")
)
#: The results of an unsigned charter, by metric and basis, and the measure of which each is a lower bound.
_RUNNING = {
    ("charter_open_weeks", ""): TIME_TO_SIGN,
    (WITH_SPONSOR.metric, "open"): WITH_SPONSOR,
    (WITH_CRO.metric, "open"): WITH_CRO,
}
#: Volumetry methods whose names say nothing about who uses them.
PUBLIC_METHODS = ("FastSurfer", "FIRST", "FreeSurfer", "FSL-FIRST", "LEAP", "Manual", "NeuroQuant", "SynthSeg")
_METHOD_OF = {fold(method): method for method in PUBLIC_METHODS}


def comparable() -> Q:
    """The whole-study results that say what they may be compared with, and of which more is better or worse."""
    metrics = [key for key, metric in METRICS.items() if metric.good or key == "signed_diff_pct"]
    is_running = Q(basis="open", metric__in=[metric for metric, _ in _RUNNING])
    return Q(by="", status=OK, metric__in=metrics) & (~Q(comparison="") | is_running)


@lru_cache(4096)
def measure_of(analysis: str, metric: str, basis: str, comparison: str) -> tuple[Measure, bool]:
    """A comparable result's measure, and whether its value is censored."""
    if "/" in comparison.partition("|")[0]:
        method, _, rest = comparison.casefold().partition("/")
        comparison = f"{_METHOD_OF.get(fold(method), method.capitalize())}/{rest}"
    running = _RUNNING.get((metric, basis))
    return running or Measure(analysis, metric, basis, comparison), running is not None


def quartiles(measure: Measure, values: Sequence[float], censored: Sequence[bool]) -> Quartiles:
    if measure.is_timed:
        return Curve.of(values, censored).quartiles
    first, median, third = np.quantile(values, (0.25, 0.5, 0.75)).tolist()
    return first, median, third
