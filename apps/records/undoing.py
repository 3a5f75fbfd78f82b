"""Taking a batch back, by writing another."""

import pandas as pd

from apps.records import datasets, sql, store
from apps.records.datasets import Dataset
from apps.records.garbage import no_collection
from apps.records.ingest import ingest
from apps.records.keys import agreeing, positions
from apps.records.models import Batch
from apps.records.planning import Plan, Write
from apps.records.problems import Rejected, problem
from apps.records.store import Stored
from apps.records.table import Table
from apps.studies.access import Access


def undone(study_id: int) -> set[int]:
    """The versions that have been taken back, by an undo that still stands."""
    versions: set[int] = set()
    undos = Batch.objects.filter(study_id=study_id).exclude(undoes=None).order_by("-version")
    for version, undoes in undos.values_list("version", "undoes"):
        if undoes and version not in versions:
            versions.add(undoes)
    return versions


def undo(access: Access, batch: Batch, reason: str) -> tuple[Plan, int]:
    """Put the batch's rows back as they were before it. Also return how many stay, as a later batch changed them."""
    dataset, study = datasets.named(batch.dataset), access.study
    dataset.require_writer(access)
    if batch.version in undone(study.pk):
        raise Rejected(problem(f"Version {batch.version} has already been undone."))
    names = [*dataset.columns, "withdrawn"]
    with no_collection():
        standing = own = sql.fetch(store.all_rows(dataset, study.pk).filter(batch=batch.version), names)
        if batch.version != study.dataset_versions[dataset.name]:
            standing = own[agreeing(names, own, sql.fetch(store.all_newest(dataset, study.pk, study.version), names))]
        if not len(standing):
            raise Rejected(problem(f"Later changes have replaced every row of version {batch.version}."))
        before = Stored(study.pk, batch.version - 1).rows(dataset.name)
        at = positions(dataset, standing, before)
    write = Write(
        access,
        dataset,
        rows=as_table(dataset, before.iloc[at[at >= 0]]),
        withdraw=as_table(dataset, standing[at < 0][dataset.key]),
        reason=reason,
        seen_version=study.version,
        undoes=batch.version,
    )
    return ingest(write), len(own) - len(standing)


def as_table(dataset: Dataset, rows: pd.DataFrame) -> Table:
    """Stored rows as cells to write again."""
    cells = {name: column.to_cells(rows[name].tolist()) for name, column in dataset.columns.items() if name in rows}
    return Table(cells, range(1, len(rows) + 1))
