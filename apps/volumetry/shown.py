"""One endpoint's stored results, as one user may see them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from apps.metrics import presenter
from apps.metrics.figures import Figure
from apps.metrics.units import COEFFICIENT
from apps.studies.access import Access
from apps.volumetry import bases, diagnoses
from apps.volumetry.models import HIPPOCAMPUS

REPRODUCIBILITY, COHORT, ENRICHMENT = "reproducibility", "cohort", "enrichment"
SIDES = {"total": "Total", "mean": "Mean of sides", "left": "Left", "right": "Right"}


@dataclass(frozen=True)
class Endpoint:
    method: str
    structure: str
    side: str

    @property
    def key(self) -> str:
        return f"{self.method}/{self.structure}/{self.side}"

    @property
    def series(self) -> str:
        return f"{self.method} · {self.structure}"

    @property
    def side_label(self) -> str:
        return SIDES[self.side]

    @property
    def is_published(self) -> bool:
        """Whether the papers' figures are for its structure."""
        return self.structure == HIPPOCAMPUS

    def on(self, side: str) -> Endpoint:
        return Endpoint(self.method, self.structure, side)


def endpoints(access: Access, runs: Q = presenter.CURRENT) -> dict[str, list[Endpoint]]:
    """By method and structure, the sides that have results: first the one that the study is judged on."""
    counts = presenter.figures(access, runs=runs, run__analysis=REPRODUCIBILITY, metric="scan_count", by="")
    found = [Endpoint(*figure.endpoint.rsplit("/", 2)) for figure in counts]
    listed: dict[str, list[Endpoint]] = {}
    for endpoint in sorted(found, key=lambda e: (e.method.casefold(), e.structure, list(SIDES).index(e.side))):
        listed.setdefault(endpoint.series, []).append(endpoint)
    return listed


class Shown:
    def __init__(
        self, access: Access, endpoint: Endpoint, analysis: str, *conditions: Q, runs: Q = presenter.CURRENT
    ) -> None:
        self.access, self.endpoint, self.runs = access, endpoint, runs
        self.figures = presenter.figures(access, *conditions, runs=runs, run__analysis=analysis, endpoint=endpoint.key)
        self._index = {(f.metric, f.basis, f.by, f.group): f for f in self.figures}

    def get(self, metric: str, basis: str = "", by: str = "", group: str = "") -> Figure | None:
        return self._index.get((metric, basis, by, group))

    def valued(self, metric: str, basis: str = "", by: str = "", group: str = "") -> Figure | None:
        figure = self.get(metric, basis, by, group)
        return None if figure is None or figure.value is None else figure

    def value(self, metric: str, basis: str = "", by: str = "", group: str = "") -> float | None:
        figure = self.get(metric, basis, by, group)
        return None if figure is None else figure.value

    def all(self, metric: str, basis: str | None = None, by: str = "") -> list[Figure]:
        """In the order of their groups."""
        return [f for f in self.figures if f.metric == metric and f.by == by and basis in (None, f.basis)]

    def groups(self, metric: str, basis: str, by: str) -> list[str]:
        names = [figure.group for figure in self.all(metric, basis, by) if figure.group]
        return diagnoses.in_order(names) if by == "diagnosis" else names

    def detail(self, name: str, group: str = "") -> presenter.Columns | None:
        """The mean of the sides has no tables of its own, so it gets the total's."""
        endpoint = self.endpoint.on("total") if self.endpoint.side == "mean" else self.endpoint
        return presenter.detail(self.access, name, endpoint.key, group, self.runs)

    def scan_names(self, basis: str) -> tuple[str, str]:
        """What to call the first and the second scan."""
        names = [f"{tesla} T" for tesla in bases.fields(basis)] if bases.kind(basis) == bases.FIELD else []
        if basis == bases.SCANNER and (scanners := self.detail("scanners")):
            names = scanners["scanner"]
        first, second = names or ("Scan 1", "Scan 2")
        return first, second

    @property
    def scale(self) -> float:
        """What the volumes in a detail table are to be multiplied by."""
        return 0.5 if self.endpoint.side == "mean" else 1

    @cached_property
    def bases(self) -> list[str]:
        return sorted((figure.basis for figure in self.all("rms_cv")), key=bases.order)


class Enrichment(Shown):
    def __init__(self, access: Access, endpoint: Endpoint, *conditions: Q, runs: Q = presenter.CURRENT) -> None:
        super().__init__(access, endpoint, ENRICHMENT, *conditions, runs=runs)

    @cached_property
    def setup(self) -> dict[str, Any]:
        """The settings that the run used."""
        return {name: values[0] for name, values in (self.detail("enrichment_setup") or {}).items()}

    @property
    def missing(self) -> list[str]:
        """What the run lacked."""
        reasons = (figure.reason for figure in self.figures if not figure.by)
        return list(filter(None, dict.fromkeys([self.setup.get("lacking", ""), *reasons])))

    @property
    def noises(self) -> list[tuple[str, str, float]]:
        """The target subjects' own: each basis, its label and its SD."""
        figures = self.all("enrichment_noise_pct")
        return [(f.basis, f"{f.basis_label}, {f.text}", f.value) for f in figures if f.value is not None]


def by_any(breakdowns: Collection[str]) -> Q:
    """The whole study's results and those of these breakdowns."""
    return Q(by__in=["", *breakdowns])


def number(figure: Figure | None, end: str = "value") -> str:
    """Without its unit, unless that is a share. Volumetry's ICCs differ only in their third decimal."""
    if figure is None or (value := getattr(figure, end)) is None:
        return ""
    unit = figure.declared.unit
    if unit.factor != 1:
        return unit.text(value)
    return unit.number(value, 3 if unit is COEFFICIENT and not figure.rounded else None)


def with_interval(figure: Figure | None) -> str:
    interval = f" ({number(figure, 'low')} to {number(figure, 'high')})" if number(figure, "low") else ""
    return number(figure) + interval
