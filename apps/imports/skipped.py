"""The bad rows that imports left out, which stay listed until they are mended or dismissed."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.db.models import QuerySet

from apps.accounts import audit
from apps.imports.models import MAX_ERRORS, SkippedRow, Upload
from apps.imports.uploads import uploads_for
from apps.records.datasets import DATASETS, Dataset
from apps.records.planning import Plan
from apps.records.problems import problem
from apps.records.sheet import distinct
from apps.records.store import FEW_SUBJECTS
from apps.studies.access import Access


def waiting(access: Access) -> QuerySet[SkippedRow]:
    rows = SkippedRow.objects.filter(study=access.study)
    return rows if access.unblinded else rows.filter(upload__in=uploads_for(access))


def keep(upload: Upload, planned: Plan) -> None:
    """List the applied plan's bad rows, in place of the same rows from an earlier transfer."""
    listed = SkippedRow.objects.filter(study=upload.study_id, dataset=upload.dataset)
    if upload.replace:
        listed.filter(upload__source__iexact=upload.source).delete()
    if rows := list(islice(_bad_rows(upload, planned), MAX_ERRORS)):
        again = set(map(_identity, rows))
        _delete([row.pk for row in listed if _identity(row) in again])
        SkippedRow.objects.bulk_create(rows, batch_size=2000)


def _identity(row: SkippedRow) -> str:
    return json.dumps(row.cells or [row.row, row.message], sort_keys=True)


def _bad_rows(upload: Upload, planned: Plan) -> Iterator[SkippedRow]:
    sheet, dataset, table = planned.sheet, planned.write.dataset, planned.write.rows
    place = {"study_id": upload.study_id, "dataset": dataset.name, "upload": upload}
    messages: dict[int | None, dict[str, None]] = defaultdict(dict)
    for found in planned.problems:
        label = dataset.columns[found.column].label + ": " if found.column in dataset.columns else ""
        messages[found.row][label + found.message] = None
    for row in sorted({found.row for found in table.problems if found.row}):
        yield SkippedRow(**place, row=row, cells={}, known_by={}, message=" ".join(messages[row]))
    for index in np.flatnonzero(sheet.invalid & ~sheet.skipped).tolist():
        row = int(sheet.rows[index])
        cells = {name: problem("", value=cell).value for name, column in table.cells.items() if (cell := column[index])}
        readable = [name for name in dataset.columns if not sheet.bad[name][index]]
        if set(dataset.key) <= set(readable):
            readable = dataset.key
        elif "subject" in dataset.columns and "subject" not in readable:
            readable = []
        known = [name for name in readable if name in cells or readable is dataset.key]
        known_by = {name: dataset.columns[name].to_cell(sheet[name][index]) for name in known}
        subject, message = known_by.get("subject", ""), " ".join(messages[row])
        yield SkippedRow(**place, subject=subject, row=row, cells=cells, known_by=known_by, message=message)


def resolve(plan: Plan, **kwargs: Any) -> None:
    """Drop the listed rows that a write has mended, whichever way it came.

    A row whose key could be read is mended by any good row or withdrawal with that key. One whose key could not
    is mended by a newly written row that agrees with all of its other cells.
    """
    write, dataset = plan.write, plan.write.dataset
    listed = SkippedRow.objects.filter(study=write.access.study, dataset=dataset.name)
    if write.undoes:
        listed.filter(upload__batch=write.undoes).delete()
        return
    if not listed.exists():
        return
    sent = pd.concat([plan.sheet.frame(~plan.sheet.invalid), plan.change.removed.drop(columns="batch")])
    if "subject" in dataset.key and len(subjects := distinct(sent["subject"].to_numpy())[1]) <= FEW_SUBJECTS:
        listed = listed.filter(subject__in=list(subjects))
    by_columns = defaultdict(list)
    for pk, known_by in listed.values_list("pk", "known_by"):
        names = tuple(sorted(known_by))
        by_columns[names].append((pk, tuple(known_by[name] for name in names)))
    by_columns.pop((), None)
    for names, rows in by_columns.items():
        mended = _as_cells(dataset, sent if set(names) == set(dataset.key) else plan.change.written, names)
        _delete([pk for pk, cells in rows if cells in mended])


def _as_cells(dataset: Dataset, rows: pd.DataFrame, names: tuple[str, ...]) -> set[tuple[str, ...]]:
    return set(zip(*(dataset.columns[name].to_cells(rows[name].tolist()) for name in names), strict=True))


def _delete(ids: list[int]) -> None:
    for start in range(0, len(ids), 900):
        SkippedRow.objects.filter(pk__in=ids[start : start + 900]).delete()


@transaction.atomic
def dismiss(access: Access, rows: QuerySet[SkippedRow]) -> int:
    """Take rows off the list for good. Their errors stay in the import's report."""
    access.require_editor()
    count = rows.filter(dataset__in=[name for name, each in DATASETS.items() if each.writable(access)]).delete()[0]
    if count:
        summary = f"Dismissed rows that imports into {access.study} had skipped"
        organization = access.user.organization
        audit.record(access.user, "skipped.dismissed", summary, organization=organization, study_id=access.study.pk)
    return count
