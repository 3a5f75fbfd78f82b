"""Pages of current rows in key order. A cursor fixes the version, so that writes between pages change nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.db.models import QuerySet
from django.http import HttpResponse

from apps.records import sql, store
from apps.records.columns import Column
from apps.records.datasets import Dataset
from apps.records.downloads import csv_response
from apps.records.garbage import no_collection
from apps.records.models import Record
from apps.records.problems import Rejected, problem
from apps.records.terms import Spellings
from apps.studies.access import Access

_WITHDRAWN = Column.of(Record._meta.get_field("withdrawn"))


@dataclass(frozen=True)
class Page:
    rows: list[dict[str, Any]]
    cursor: str | None
    #: The study's version that all pages of this list show.
    version: int


def matching(
    access: Access, dataset: Dataset, filters: Mapping[str, Any], version: int | None = None, *, whole: bool = False
) -> QuerySet:
    """Current rows whose columns equal the filters, which are spelled as in a file.

    With the filter `changed_since`, they are the rows written after that version, withdrawals included. `whole`
    says that all of them will be read, rather than a page.
    """
    dataset.require_reader(access)
    newest = store.all_newest if whole and "subject" not in filters else store.newest
    rows = newest(dataset, access.study.pk, access.study.version if version is None else version)
    since = _changed_since(access, filters)
    rows = (rows.filter(withdrawn=False) if since is None else rows.filter(batch__gt=since)).order_by(*dataset.key)
    wanted = {name: filters[name].strip() for name in dataset.columns if filters.get(name, "").strip()}
    spellings = Spellings(access.study.pk, [kind for name, kind in dataset.terms.items() if name in wanted])
    for name, cell in wanted.items():
        try:
            value = dataset.columns[name].parse(cell)
        except ValueError:
            return rows.none()
        rows = rows.filter(**{name: spellings.of(dataset.terms[name], value) if name in dataset.terms else value})
    return rows


def _changed_since(access: Access, filters: Mapping[str, Any]) -> int | None:
    if "changed_since" not in filters:
        return None
    given = filters["changed_since"]
    if not re.fullmatch(r"[0-9]{1,9}", given) or int(given) > access.study.version:
        advice = f"Use the `version` of an earlier list: a whole number from 0 to {access.study.version}."
        raise Rejected(problem(advice, column="changed_since", value=given))
    return int(given)


def page(access: Access, dataset: Dataset, query: Mapping[str, Any], size: int) -> Page:
    """One page of `matching` rows, each with its `id`, `batch` and `withdrawn`, starting after the query's `cursor`."""
    signer = signing.Signer(salt=f"rows:{access.study.pk}:{dataset.name}")
    try:
        version, last_id = signer.unsign_object(query["cursor"]) if query.get("cursor") else (access.study.version, 0)
    except signing.BadSignature:
        raise Rejected(problem("Use the link that the previous page gave.", column="cursor")) from None
    rows = matching(access, dataset, query, version)
    if last_id:
        last_key = store.all_rows(dataset, access.study.pk).values_list(*dataset.key).get(pk=last_id)
        rows = rows.filter(sql.after(dataset.model, dataset.key, last_key))
    found = sql.in_index_order(rows.values("id", *dataset.columns, "batch", "withdrawn")[: size + 1])
    cursor = signer.sign_object([version, found[size - 1]["id"]]) if len(found) > size else None
    return Page(found[:size], cursor, version)


@no_collection()
def as_csv(access: Access, dataset: Dataset, filters: Mapping[str, Any]) -> HttpResponse:
    """All `matching` rows, as a file that imports again. A list of changes also says which are withdrawals."""
    names = [*dataset.columns, *(["withdrawn"] if "changed_since" in filters else [])]
    rows = as_cells(dataset, matching(access, dataset, filters, whole=True), names)
    return csv_response(f"{access.study.code} {dataset.name}", names, rows)


def as_cells(dataset: Dataset, rows: QuerySet, names: Sequence[str] = ()) -> Iterator[Sequence[str]]:
    columns = [dataset.columns.get(name, _WITHDRAWN) for name in names or dataset.columns]
    for piece in sql.pieces(rows, [column.name for column in columns]):
        yield from zip(*map(Column.to_cells, columns, zip(*piece, strict=True)), strict=True)
