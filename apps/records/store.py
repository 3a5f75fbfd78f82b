"""Reading stored rows as of a version."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from apps.records import sql
from apps.records.datasets import DATASETS, Dataset
from apps.records.models import Batch
from apps.studies.access import Access

#: Above this many subjects, one scan of the study beats a look-up for each.
FEW_SUBJECTS = 500


def all_rows(dataset: Dataset, study_id: int) -> QuerySet:
    return dataset.model._default_manager.filter(study_id=study_id)


def current(dataset: Dataset, study_id: int, version: int) -> QuerySet:
    """The newest row of each key at or below `version`, unless that one is a withdrawal."""
    return newest(dataset, study_id, version).filter(withdrawn=False)


def newest(dataset: Dataset, study_id: int, version: int) -> QuerySet:
    """The newest row of each key at or below `version`, withdrawals included."""
    return _newest(dataset, all_rows(dataset, study_id).filter(batch__lte=version))


def all_newest(dataset: Dataset, study_id: int, version: int) -> QuerySet:
    """`newest`, quicker for a whole study: only a subject that was ever corrected can have superseded rows."""
    rows = all_rows(dataset, study_id).filter(batch__lte=version)
    if "subject" not in dataset.key:
        return _newest(dataset, rows)
    revising = Batch.objects.filter(study_id=study_id, dataset=dataset.name).exclude(changed=0, withdrawn=0)
    if not revising.exists():
        return rows
    revised = rows.filter(batch__in=revising.values("version")).values_list("subject", flat=True).distinct()
    subjects = list(revised[: FEW_SUBJECTS + 1])
    return _newest(dataset, rows, ~Q(subject__in=subjects) if len(subjects) <= FEW_SUBJECTS else None)


def _newest(dataset: Dataset, rows: QuerySet, surely: Q | None = None) -> QuerySet:
    """`surely` picks rows that are known to be the newest, and so need no look for a newer one."""
    same_key = {name: OuterRef(name) for name in ("study", *dataset.key)}
    newer = Exists(rows.filter(batch__gt=OuterRef("batch"), **same_key))
    # COALESCE keeps this one index probe a row. PostgreSQL makes a bare NOT EXISTS a join, and for a study that its
    # statistics haven't seen yet, it picks one that compares every row with every other.
    return rows.filter((surely or Q()) | Q(~Coalesce(newer, False)))


def rows_across(accesses: Collection[Access], dataset: Dataset) -> QuerySet:
    """The current rows of those of several studies in which the user may see them."""
    studies = [access.study.pk for access in accesses if dataset.readable(access)]
    return _newest(dataset, dataset.model._default_manager.all()).filter(study__in=studies, withdrawn=False)


def rows_for(access: Access, dataset: Dataset, version: int | None = None) -> QuerySet:
    """The current rows, for a user who may see them."""
    dataset.require_reader(access)
    return current(dataset, access.study.pk, access.study.version if version is None else version)


def batches_for(access: Access) -> QuerySet[Batch]:
    readable = [name for name, dataset in DATASETS.items() if dataset.readable(access)]
    batches = Batch.objects.filter(study=access.study, dataset__in=readable).order_by("-version")
    return batches.select_related("user", "file").defer("file__content")


def row_counts(access: Access) -> dict[str, int]:
    """Current rows by readable dataset, from the batches' counts rather than a scan."""
    totals = batches_for(access).order_by().values_list("dataset").annotate(rows=Sum(F("added") - F("withdrawn")))
    return dict(totals)


@dataclass(frozen=True)
class Stored:
    """A study's datasets as of one version, for checks and analyses. It does no blinding of its own."""

    study_id: int
    version: int
    _whole: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, access: Access) -> Stored:
        return cls(access.study.pk, access.study.version)

    def query(self, name: str) -> QuerySet:
        return current(DATASETS[name], self.study_id, self.version)

    def rows(self, name: str, subjects: Collection[str] | None = None) -> pd.DataFrame:
        """Current rows, with the `batch` of each: at least those of `subjects`, or else all."""
        names = [*DATASETS[name].columns, "batch"]
        if subjects is not None and len(subjects) <= FEW_SUBJECTS:
            return sql.fetch(self.query(name).filter(subject__in=list(subjects)), names)
        if name not in self._whole:
            rows = all_newest(DATASETS[name], self.study_id, self.version)
            self._whole[name] = sql.fetch(rows.filter(withdrawn=False), names)
        return self._whole[name]
