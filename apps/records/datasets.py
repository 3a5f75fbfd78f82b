"""The declaration of a dataset, from which its forms, pages, API and exports derive."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.http import Http404

from apps.records.cells import Parser
from apps.records.columns import Column
from apps.records.models import Record
from apps.studies.access import Access

if TYPE_CHECKING:
    from apps.records.change import Change
    from apps.records.sheet import Sheet
    from apps.records.store import Stored


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    noun: str  # one row, as in "Add a milestone"
    about: str
    model: type[Record]
    #: Settings, as opposed to what happened in the study.
    is_setting: bool = False
    #: Parsers for the columns whose field type doesn't say enough.
    parsers: Mapping[str, Parser] = field(default_factory=dict)
    #: Columns whose labels match whatever their case or spacing, with the kind of term that each holds.
    terms: Mapping[str, str] = field(default_factory=dict)
    #: Rewrites, rejects or skips incoming rows, before they are matched with stored ones.
    normalize: Callable[[Sheet, Stored], None] | None = None
    #: Checks the rows as they would stand after a write.
    check: Callable[[Change], None] | None = None
    #: What a form offers for a text column, as value and label.
    options: Callable[[Stored], Mapping[str, Mapping[str, str]]] | None = None

    @cached_property
    def columns(self) -> dict[str, Column]:
        own = (f for f in self.model._meta.fields if f.name not in ("id", "study", "batch", "withdrawn"))
        return {f.name: Column.of(f, self.parsers.get(f.name)) for f in own}

    @cached_property
    def key(self) -> list[str]:
        constraint: Any = self.model._meta.constraints[0]
        return list(constraint.fields[1:-1])

    @cached_property
    def values(self) -> list[str]:
        return [name for name in self.columns if name not in self.key]

    @property
    def is_blinded(self) -> bool:
        """Whether blinded users are kept from its rows."""
        return "subject" in self.columns or "reader" in self.terms.values()

    def readable(self, access: Access) -> bool:
        return access.unblinded or not self.is_blinded

    def writable(self, access: Access) -> bool:
        return access.can_edit and self.readable(access)

    def require_reader(self, access: Access) -> None:
        if self.is_blinded:
            access.require_unblinded()

    def require_writer(self, access: Access) -> None:
        access.require_editor()
        self.require_reader(access)


DATASETS: dict[str, Dataset] = {}


def register(*datasets: Dataset) -> None:
    DATASETS.update((dataset.name, dataset) for dataset in datasets)


def named(name: str) -> Dataset:
    if name not in DATASETS:
        raise Http404(f"There is no dataset “{name}”. Use one of: {', '.join(DATASETS)}.")
    return DATASETS[name]
