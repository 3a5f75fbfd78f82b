"""SHA-256 digests of stored rows. They are the same on SQLite and PostgreSQL."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from django.db.models import Field, Model, QuerySet

from apps.metrics.models import DetailRow, ResultRow, Run
from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.garbage import no_collection
from apps.records.models import Batch, SourceFile, Term
from apps.records.terms import READER
from apps.reports.models import Cut

CHUNK = 10_000
_encode = json.JSONEncoder(default=str, sort_keys=True, separators=(",", ":")).encode


def digest(*values: Any) -> str:
    return hashlib.sha256(_encode(values).encode()).hexdigest()


def _fields(model: type[Model], *left_out: str) -> list[Field]:
    return [field for field in model._meta.fields if field.name not in left_out]


def _table(fields: Sequence[Field], rows: Iterable[Sequence[Any]]) -> str:
    """A column that holds only its default is left out, so that an upgrade which adds a column changes no digest."""
    defaults = {field.name: field.get_default() for field in fields}
    kinds = {field.name: field.get_internal_type() for field in fields}
    whole, rows = hashlib.sha256(), iter(rows)
    while chunk := list(islice(rows, CHUNK)):
        columns = zip(defaults, zip(*chunk, strict=True), strict=False)
        used = {
            name: _portable(kinds[name], values)
            for name, values in columns
            if values.count(defaults[name]) < len(chunk)
        }
        whole.update(digest(len(chunk), used).encode())
    return whole.hexdigest()


def _portable(kind: str, values: Sequence[Any]) -> Any:
    """One database or the other turns −0.0 into 0.0, and in JSON 1e22 into a whole number."""
    if kind == "FloatField":
        return [None if value is None else value + 0.0 for value in values]
    if kind == "DateField":  # as the encoder would spell them, but once for each day
        return list(map({day: day and str(day) for day in set(values)}.get, values))
    if kind == "JSONField":
        return json.loads(_encode(values), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return values


def _values(rows: QuerySet, fields: Sequence[Field], *more: str) -> Iterator[tuple[Any, ...]]:
    return rows.values_list(*(field.attname for field in fields), *more).iterator(CHUNK)


def of_rows(rows: QuerySet) -> dict[int, str]:
    """Each row's digest, by its id."""
    fields = _fields(rows.model)
    return {row[-1]: _table(fields, [row]) for row in _values(rows, fields, "pk")}


def of_batches(batches: QuerySet[Batch]) -> dict[int, str]:
    """Each batch's digest, by its id. It covers the rows that the batch wrote, and its file's name and hash."""
    listed: list[Any] = list(batches.values_list("pk", "study", "dataset", "version", "file", named=True))
    versions = defaultdict(list)
    for batch in listed:
        versions[batch.study, batch.dataset].append(batch.version)
    written = {}
    with no_collection():
        for (study_id, name), own in versions.items():
            if name in DATASETS:
                fields = _fields(DATASETS[name].model, "id", "study", "batch")
                rows = store.all_rows(DATASETS[name], study_id).filter(batch__range=(min(own), max(own)))
                for version, some in groupby(_values(rows.order_by("batch", "id"), fields, "batch"), itemgetter(-1)):
                    written[study_id, name, version] = _table(fields, some)
    sources = SourceFile.objects.filter(pk__in=batches.values("file")).values_list("pk", "name", "sha256")
    files, heads = {pk: named for pk, *named in sources}, of_rows(batches)
    return {
        batch.pk: digest(
            heads[batch.pk], files.get(batch.file), written.get((batch.study, batch.dataset, batch.version))
        )
        for batch in listed
    }


def of_cut(cut: Cut) -> str:
    """The hash that people sign: the cut itself, every batch up to it, and its results."""
    own = [cut.salt, cut.study_id, cut.name, cut.created_at, cut.created_by_id, cut.version, cut.day]
    batches = of_batches(Batch.objects.filter(study=cut.study_id, version__lte=cut.version))
    stamps = Run.objects.filter(pk__in=cut.run_ids).order_by("id").values_list("analysis", "version", "code", "day")
    tables = []
    for model in (ResultRow, DetailRow):
        fields = _fields(model, "id")
        tables.append(_table(fields, _values(model.objects.filter(cut.runs).order_by("id"), fields)))
    # The results name readers by code, so the codes' meaning is part of what is signed.
    codes = Term.objects.filter(study=cut.study_id, kind=READER, pk__lte=cut.newest_term).order_by("id")
    readers = list(codes.values_list("code", "text"))
    return digest(own, cut.details, cut.findings, sorted(batches.items()), list(stamps), tables, readers)
