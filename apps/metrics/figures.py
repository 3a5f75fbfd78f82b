"""A result as one user may see it, with the words that pages use for it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from apps.metrics.declarations import ANALYSES, METRICS, Metric
from apps.metrics.results import AMBER, BY_READER, FEW, OK, RED, Result

#: A result row, as the API and CSV give it.
PUBLIC = (
    "metric",
    "endpoint",
    "basis",
    "by",
    "group",
    "value",
    "low",
    "high",
    "n",
    "excluded",
    "method",
    "status",
    "reason",
    "flag",
    "target",
    "band",
)
public_row = attrgetter(*PUBLIC)
SEVERITY = {RED: 0, AMBER: 1, "": 2}


@dataclass(slots=True)
class Figure(Result):
    study_id: int = 0
    analysis: str = ""
    band: str = ""
    rounded: bool = False
    #: The group as stored, for links and for finding its details. Blinded users get the group as shown.
    group_key: str = ""

    def public(self) -> dict[str, Any]:
        return dict(zip(PUBLIC, public_row(self), strict=True))

    @property
    def declared(self) -> Metric:
        return METRICS[self.metric]

    @property
    def title(self) -> str:
        return self.declared.title

    def _words(self, value: float, with_unit: bool = True) -> str:
        unit = self.declared.unit
        decimals = 0 if self.rounded and unit.factor == 100 else None
        return unit.text(value, decimals) if with_unit else unit.number(value, decimals)

    @property
    def text(self) -> str:
        return self.band.capitalize() or "—" if self.value is None else self._words(self.value)

    @property
    def interval(self) -> str:
        return (
            ""
            if self.low is None or self.high is None
            else f"{self._words(self.low, False)} to {self._words(self.high)}"
        )

    @property
    def target_text(self) -> str:
        if self.target is None or self.declared.unit.words:
            return "" if self.target is None else self._words(self.target)
        return f"{'≥' if self.declared.good == 'high' else '≤'} {self.declared.unit.text(self.target)}"

    @property
    def basis_label(self) -> str:
        return ANALYSES[self.analysis].bases.get(self.basis, self.basis)

    @property
    def group_label(self) -> str:
        if self.by == "follow_up":
            return f"Up to timepoint {self.group}"
        return self.group.replace("|", " and ") if self.by == "pair" else self.group

    @property
    def verdict(self) -> tuple[str, str]:
        """A style, and the words that go beside its colour."""
        if self.status != OK:
            return "none", "Too few to judge" if self.status == FEW else "Not available"
        if self.flag:
            return self.flag, "Investigate" if self.flag == RED else "Watch"
        if self.target is None:
            return "", ""
        missed = (
            self.value is not None and (self.value - self.target) * (1 if self.declared.good == "high" else -1) < -1e-10
        )
        if self.by and (missed or self.value is None):
            return "none", "Within chance" if missed else "Not flagged"
        return "good", "On target"

    @property
    def sentence(self) -> str:
        is_numbered = self.by in ("reader", "adjudicator", "site") and self.group.isdigit()
        group = f"{self.by.capitalize()} {self.group}" if is_numbered else self.group_label
        count = None if self.rounded or self.value is None else round(self.value * self.n)
        where = (f" on {self.endpoint}" if self.endpoint else "") + (f" for {group}" if self.by else "")
        where += " on re-reading" if self.basis == "intra" else ""
        return self.declared.sentence.format(
            title=self.title,
            value=self.text if self.value is not None else self.band,
            target="" if self.target is None else self.declared.unit.text(self.target),
            side="below" if self.declared.good == "high" else "above",
            endpoint=self.endpoint,
            group=group,
            where=where,
            n=f"{self.n:,}",
            count=self.text if count is None else f"{count:,}",
            rest="the rest" if count is None else f"{self.n - count:,}",
        )

    @property
    def url(self) -> str:
        page = _page(self.declared.page or ANALYSES[self.analysis].page, self.study_id)
        query = {"endpoint": self.endpoint, self.by: self.group_key if self.by in BY_READER else ""}
        wanted = urlencode({name: value for name, value in query.items() if value})
        return f"{page}?{wanted}" if wanted else page

    @property
    def badness(self) -> tuple[int, bool, float]:
        """Sorts the worst first."""
        sign = 1 if self.declared.good == "high" else -1
        return SEVERITY[self.flag], self.status != OK, 0 if self.value is None else sign * self.value


@lru_cache(4096)
def _page(name: str, study_id: int) -> str:
    return reverse(name, args=[study_id])


def attention(figures: Iterable[Figure]) -> list[Figure]:
    """One flagged figure for each metric and endpoint, red first. A group that is as bad as the whole says more."""
    worst: dict[tuple[int, str, str], Figure] = {}
    for figure in sorted((f for f in figures if f.flag), key=lambda f: (SEVERITY[f.flag], not f.by, f.badness)):
        worst.setdefault((figure.study_id, figure.metric, figure.endpoint), figure)
    order = list(METRICS)
    return sorted(worst.values(), key=lambda figure: (SEVERITY[figure.flag], order.index(figure.metric)))


def first(figures: Iterable[Figure], metric: str, **labels: str) -> Figure | None:
    """The figure with these labels: for the whole study, unless they name a breakdown."""
    labels = {"metric": metric, "by": "", **labels}
    return next((f for f in figures if all(getattr(f, name) == label for name, label in labels.items())), None)
