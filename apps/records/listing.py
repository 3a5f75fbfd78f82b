"""Pages of current rows in key order. A cursor fixes the version, so that writes between pages change nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.db.models import QuerySet

from apps.records import sql, store
from apps.records.datasets import Dataset
from apps.records.problems import Rejected, problem
from apps.records.terms import Spellings
from apps.studies.access import Access


@dataclass(frozen=True)
class Page:
    rows: list[dict[str, Any]]
    cursor: str | None


def matching(access: Access, dataset: Dataset, filters: Mapping[str, Any], version: int | None = None) -> QuerySet:
    """Current rows whose columns equal the filters, which are spelled as in a file."""
    rows = store.rows_for(access, dataset, version).order_by(*dataset.key)
    wanted = {name: filters[name].strip() for name in dataset.columns if filters.get(name, "").strip()}
    spellings = Spellings(access.study.pk, [kind for name, kind in dataset.terms.items() if name in wanted])
    for name, cell in wanted.items():
        try:
            value = dataset.columns[name].parse(cell)
        except ValueError:
            return rows.none()
        rows = rows.filter(**{name: spellings.of(dataset.terms[name], value) if name in dataset.terms else value})
    return rows


def page(access: Access, dataset: Dataset, query: Mapping[str, Any], size: int) -> Page:
    """One page of `matching` rows, each with its `id` and `batch`, starting after the query's `cursor`."""
    signer = signing.Signer(salt=f"rows:{access.study.pk}:{dataset.name}")
    try:
        version, last_id = signer.unsign_object(query["cursor"]) if query.get("cursor") else (access.study.version, 0)
    except signing.BadSignature:
        raise Rejected(problem("Use the link that the previous page gave.", column="cursor")) from None
    rows = matching(access, dataset, query, version)
    if last_id:
        last_key = store.all_rows(dataset, access.study.pk).values_list(*dataset.key).get(pk=last_id)
        rows = rows.filter(sql.after(dataset.model, dataset.key, last_key))
    found = list(rows.values("id", *dataset.columns, "batch")[: size + 1])
    return Page(found[:size], signer.sign_object([version, found[size - 1]["id"]]) if len(found) > size else None)


def as_cells(dataset: Dataset, rows: QuerySet) -> Iterator[list[str]]:
    columns = dataset.columns.values()
    for row in rows.values_list(*dataset.columns).iterator():
        yield [column.to_cell(value) for column, value in zip(columns, row, strict=True)]
