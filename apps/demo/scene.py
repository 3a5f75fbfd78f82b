"""What a story needs to fill one simulated study."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np

from apps.demo.cast import CROS, SPONSORS
from apps.records.datasets import DATASETS
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.studies.access import Access


@dataclass(frozen=True)
class Scene:
    access: Access
    #: The charter's agreed start.
    start: date
    today: date
    random: np.random.Generator

    def day(self, offset: float) -> date:
        return self.start + timedelta(int(offset))

    def write(self, dataset: str, rows: Iterable[Mapping[str, Any]]) -> None:
        ingest(Write(self.access, DATASETS[dataset], Table.of(rows), source="Simulation"))


Story = Callable[[Scene], None]


@dataclass(frozen=True)
class Simulated:
    code: str
    indication: str
    days_ago: int
    stories: tuple[Story, ...]
    phase: str = "2"
    area: str = "Oncology"
    modalities: tuple[str, ...] = ("CT", "MRI")
    sponsor: str = SPONSORS[0]
    cro: str = CROS[0]
