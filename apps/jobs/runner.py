"""Claiming a job, holding its lease, publishing its outcome, and trying again."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from apps.jobs.models import Job, Lease
from apps.jobs.queue import KINDS, QUEUES

logger = logging.getLogger(__name__)
LEASE = timedelta(seconds=20)
RENEWAL_SECONDS = 5
MAX_ATTEMPTS = 4


@dataclass(frozen=True)
class Claim:
    job: Job
    owner: uuid.UUID
    #: The job, and the requests for the same work that were committed before it began.
    covers: list[int]

    @property
    def lease(self) -> QuerySet[Lease]:
        return Lease.objects.filter(lane=self.job.lane, owner=self.owner)


def claimable(queue: str) -> QuerySet[Job]:
    waiting = Job.objects.filter(failed_at=None)
    return (
        waiting.filter(queue=queue, kind__in=list(KINDS), not_before__lte=timezone.now())
        .exclude(Exists(waiting.filter(lane=OuterRef("lane"), id__lt=OuterRef("id"))))
        .exclude(Exists(Lease.objects.filter(lane=OuterRef("lane"), expires_at__gt=Now())))
    )


def claim(queue: str) -> Claim | None:
    # A lane is as urgent as its most urgent job, since that one waits for the lane's oldest.
    urgent = Job.objects.filter(lane=OuterRef("lane"), priority__lt=OuterRef("priority"), failed_at=None)
    ranked = claimable(queue).annotate(hurried=Exists(urgent)).order_by("-hurried", "priority", "id")
    for job in ranked[:10]:
        owner = uuid.uuid4()
        try:
            with transaction.atomic():
                Lease.objects.filter(lane=job.lane, expires_at__lte=Now()).delete()
                Lease.objects.create(lane=job.lane, owner=owner, expires_at=Now() + LEASE)
                # The attempt is counted first, so that a job which kills its worker also runs out of them.
                if not Job.objects.filter(pk=job.pk, attempts=job.attempts).update(attempts=F("attempts") + 1):
                    raise IntegrityError("Another worker ran the job meanwhile")
                job.attempts += 1
                same_work = Job.objects.filter(lane=job.lane, key=job.key)
                return Claim(job, owner, list(same_work.values_list("pk", flat=True)))
        except IntegrityError:
            continue
    return None


def run(held: Claim) -> None:
    job = held.job
    if job.attempts > MAX_ATTEMPTS:
        _fail(held)
        return
    try:
        with _renewing(held):
            publish = KINDS[job.kind].prepare(job)
        with transaction.atomic():
            # Deleting the lease proves that it is still ours, and locks it against a takeover until the commit.
            if held.lease.delete()[0]:
                publish()
                Job.objects.filter(pk__in=held.covers).delete()
    except Exception:
        logger.exception("Attempt %s at %s failed", job.attempts, job.lane)
        _fail(held)


@transaction.atomic
def _fail(held: Claim) -> None:
    job, now = held.job, timezone.now()
    if not held.lease.delete()[0]:
        return
    if job.attempts < MAX_ATTEMPTS:
        Job.objects.filter(pk=job.pk).update(not_before=now + timedelta(seconds=2 ** (job.attempts - 1)))
        return
    Job.objects.filter(pk__in=held.covers).exclude(pk=job.pk).delete()
    Job.objects.filter(pk=job.pk).update(failed_at=now)
    if give_up := KINDS[job.kind].give_up:
        give_up(job)


@contextmanager
def _renewing(held: Claim) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEWAL_SECONDS):
            try:
                held.lease.update(expires_at=Now() + LEASE)
            except DatabaseError:
                logger.warning("The lease on %s could not be renewed", held.job.lane)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def drain(*queues: str) -> None:
    """Run the jobs that are due, on the given queues or on all."""
    while held := next(filter(None, map(claim, queues or QUEUES)), None):
        run(held)
