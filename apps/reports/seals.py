"""Sealing the trail into a hash chain. A worker does it within a minute of each write, so no write waits for it."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, Model, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.queue import BACKGROUND, enqueue
from apps.metrics.runs import RETRY_FAILED_AFTER
from apps.records.models import Batch
from apps.reports import hashing
from apps.reports.models import Seal
from apps.reports.protection import TRAIL

JOB = "seal"
#: One job seals at most this many rows of a table, or batches with about this many rows, so others get a turn.
MOST_ENTRIES, MOST_WRITTEN = 5_000, 100_000


def kind_of(model: type[Model]) -> str:
    return model._meta.label_lower


def digests(rows: QuerySet) -> dict[int, str]:
    return hashing.of_batches(rows) if rows.model is Batch else hashing.of_rows(rows)


def link(previous: str, seal: Seal) -> str:
    return hashing.digest(previous, seal.kind, seal.row_id, seal.digest)


def unsealed(model: type[Model]) -> QuerySet:
    seal = Seal.objects.filter(kind=kind_of(model), row_id=OuterRef("pk"))
    # PostgreSQL makes a bare ~Exists a quadratic join while its statistics are stale.
    return model._default_manager.filter(~Coalesce(Exists(seal), False)).order_by("pk")


def sweep() -> None:
    asked = Job.objects.filter(kind=JOB).exclude(failed_at__lt=timezone.now() - RETRY_FAILED_AFTER)
    if not asked.exists() and any(unsealed(model).exists() for model in TRAIL):
        with transaction.atomic():
            enqueue(JOB, None, "", BACKGROUND)


def _next_ids(model: type[Model]) -> list[int]:
    if model is not Batch:
        return list(unsealed(model).values_list("pk", flat=True)[:MOST_ENTRIES])
    ids, written = [], 0
    for pk, *counts in unsealed(Batch).values_list("pk", "added", "changed", "withdrawn")[:MOST_ENTRIES]:
        if written < MOST_WRITTEN:
            ids.append(pk)
            written += sum(counts)
    return ids


def prepare(job: Job) -> Callable[[], None]:
    """All sealing shares one lane, so the chain has one writer."""
    seals = [
        Seal(kind=kind_of(model), row_id=pk, digest=found)
        for model in TRAIL
        for pk, found in sorted(digests(model._default_manager.filter(pk__in=_next_ids(model))).items())
    ]
    previous = Seal.objects.order_by("id").values_list("link", flat=True).last() or ""
    for seal in seals:
        seal.link = previous = link(previous, seal)

    def publish() -> None:
        Seal.objects.bulk_create(seals)
        if seals:
            enqueue(JOB, None, "", BACKGROUND)

    return publish
