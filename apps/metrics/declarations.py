"""What a topic app declares: its metrics, its detail tables, and the analyses that compute them."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from apps.metrics.units import Unit

if TYPE_CHECKING:
    from django.db.models import Q

    from apps.metrics.charts import Chart
    from apps.metrics.results import Output
    from apps.metrics.snapshot import Snapshot
    from apps.studies.access import Access

#: The apps whose code any analysis may run, besides its own.
SHARED_APPS = ("cohort", "metrics", "records", "stats")


class Blinded(Enum):
    """What a blinded user gets of a metric."""

    HIDDEN = "Hidden"
    ROUNDED = "Rounded to two decimals, for five or more subjects"
    POOLED = "Shown, for five or more subjects"
    EXACT = "Shown"


@dataclass(frozen=True)
class Bands:
    names: tuple[str, ...]
    edges: tuple[float, ...]
    #: Whether a value on an edge belongs to the band below it.
    edge_is_below: bool

    def of(self, value: float) -> str:
        value = round(value, 10)  # 0.6 may arrive as 0.6000000000000001
        return self.names[sum(value > edge if self.edge_is_below else value >= edge for edge in self.edges)]


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    meaning: str
    definition: str
    unit: Unit
    good: Literal["high", "low", ""] = ""
    min_n: int = 0
    target: float | None = None
    #: Another metric, whose study target stands in where this one has none.
    shares_target: str = ""
    #: For a figure with no interval: how far past its target it turns red.
    red_beyond: float | None = None
    #: In words, where the analysis sets flags by a test of its own rather than by a target.
    flag_rule: str = ""
    #: What a flag says. It may use {title}, {value}, {target}, {side}, {endpoint}, {group}, {where}, {n} and, for
    #: a rate, {count} and {rest}.
    sentence: str = "{title}{where} is {value}, {side} the target of {target}."
    bands: Bands | None = None
    references: tuple[str, ...] = ()
    blinded: Blinded = Blinded.HIDDEN
    #: Breakdowns that blinded users don't get, even where they get the metric.
    hidden_by: tuple[str, ...] = ()
    #: Whether blinded users get the band of a `band_only` result. Otherwise they get nothing of it.
    band_is_safe: bool = False
    #: The URL name of the study page that shows it, if not its analysis's.
    page: str = ""
    #: The portfolio column that shows its headline results.
    column: str = ""


@dataclass(frozen=True)
class DetailTable:
    name: str
    #: The columns that blinded users may see. With none, they don't get the table.
    safe: tuple[str, ...] = ()
    #: The columns that hold reader codes.
    readers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Analysis:
    key: str
    title: str
    #: The URL name of the study page that shows it.
    page: str
    #: Datasets. It first runs when one of them has rows, and again whenever one of them, or a target, changes.
    inputs: tuple[str, ...]
    #: A pure function of the snapshot and today's date.
    compute: Callable[[Snapshot, date], Output]
    metrics: tuple[Metric, ...]
    details: tuple[DetailTable, ...] = ()
    #: Its pages' main charts, for reports: from the runs that the condition picks, as the user may see them.
    charts: Callable[[Access, Q], Iterable[Chart | None]] | None = None
    #: The field's words for its bases.
    bases: Mapping[str, str] = field(default_factory=dict)

    def has_charts_for(self, access: Access) -> bool:
        return bool(self.charts) and (access.unblinded or any(m.blinded is not Blinded.HIDDEN for m in self.metrics))

    def drawn(self, access: Access, runs: Q) -> list[Chart]:
        return list(filter(None, self.charts(access, runs))) if self.charts else []

    @cached_property
    def code(self) -> str:
        """A digest of the source that computes it, so that an upgrade recomputes without anyone remembering to."""
        apps = Path(__file__).parents[1]
        folders = (Path(inspect.getfile(self.compute)).parent, *(apps / name for name in SHARED_APPS))
        source = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
        return hashlib.sha256(source).hexdigest()[:16]


ANALYSES: dict[str, Analysis] = {}
METRICS: dict[str, Metric] = {}
DETAILS: dict[str, DetailTable] = {}


def register(*analyses: Analysis) -> None:
    for analysis in analyses:
        ANALYSES[analysis.key] = analysis
        for metric in analysis.metrics:
            if METRICS.setdefault(metric.key, metric) is not metric:
                raise ValueError(
                    f"Two metrics have the key {metric.key}. Analyses that share one share its declaration."
                )
        DETAILS.update((table.name, table) for table in analysis.details)
