"""A study's audit trail: its batches, events and steps on findings in one list, as the user may see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, Value

from apps.accounts.models import AuditEvent
from apps.findings import reading
from apps.findings.models import Step
from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.models import Batch
from apps.studies.access import Access

KINDS = {"data": "Data and settings", "finding": "Findings", "event": "Access, cuts and downloads"}


class Entry(NamedTuple):
    at: datetime
    kind: str
    who: str
    organization: str
    what: str
    #: A batch's reason, or a step's note.
    why: str = ""
    file: str = ""
    file_sha256: str = ""


def _sources(access: Access) -> dict[str, QuerySet]:
    return {
        "data": store.batches_for(access).select_related("user__organization"),
        "finding": reading.steps_in(access).select_related("finding", "actor__organization"),
        "event": AuditEvent.objects.filter(study_id=access.study.pk).select_related("actor__organization"),
    }


def index(access: Access, kind: str = "") -> QuerySet:
    """The time, id and kind of each entry, newest first, for a paginator to cut a page from."""
    first, *rest = (
        rows.order_by().annotate(entry_kind=Value(name)).values_list("at", "id", "entry_kind")
        for name, rows in _sources(access).items()
        if name == kind or kind not in KINDS
    )
    return first.union(*rest, all=True).order_by("-at", "-id")


def entries(access: Access, listed: Iterable[Any]) -> list[Entry]:
    """The entries behind some rows of `index`."""
    listed = list(listed)
    found = {
        name: rows.in_bulk([pk for _, pk, kind in listed if kind == name]) for name, rows in _sources(access).items()
    }
    return [entry(access, found[kind][pk]) for _, pk, kind in listed]


def entry(access: Access, row: Batch | Step | AuditEvent) -> Entry:
    actor = row.user if isinstance(row, Batch) else row.actor
    nobody = "The portal" if isinstance(row, Step) else "The server's operator"
    who = str(actor or nobody), str((actor and actor.organization) or "")
    if isinstance(row, AuditEvent):
        return Entry(row.at, "event", *who, row.summary)
    if isinstance(row, Step):
        return Entry(row.at, "finding", *who, f"{row.finding.title} · {row.summary or 'Added a note.'}", row.note)
    counts = {"added": row.added, "corrected": row.changed, "withdrawn": row.withdrawn}
    done = ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count)
    undoing = f", undoing version {row.undoes}" if row.undoes else ""
    safe = Entry(row.at, "data", *who, f"{DATASETS[row.dataset].title}: {done} (version {row.version}{undoing})")
    if not access.unblinded:
        return safe
    return safe._replace(
        why=row.reason, file=row.file.name if row.file else "", file_sha256=row.file.sha256 if row.file else ""
    )
