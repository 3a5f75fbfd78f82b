"""Claiming a job, holding its lease, publishing its outcome, and trying again."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Exists, Expression, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from apps.jobs.models import Job, Lease
from apps.jobs.origin import serving
from apps.jobs.outages import is_outage
from apps.jobs.queue import KINDS, QUEUES

logger = logging.getLogger(__name__)
MAX_ERRORS = 4
#: A worker usually dies for reasons of its own, but a job that exhausts the memory must not come back for ever.
MAX_LOST_WORKERS = 8
OUTAGE_PAUSE_SECONDS = 1.0


@dataclass(frozen=True)
class Claim:
    job: Job
    owner: uuid.UUID
    #: The job, and the requests for the same work that were committed before it began.
    covers: list[int]

    @property
    def lease(self) -> QuerySet[Lease]:
        return Lease.objects.filter(lane=self.job.lane, owner=self.owner)


def waiting() -> QuerySet[Job]:
    return Job.objects.filter(failed_at=None)


def is_leased() -> Exists:
    return Exists(Lease.objects.filter(lane=OuterRef("lane"), expires_at__gt=Now()))


def heads() -> QuerySet[Job]:
    """The oldest job of each lane."""
    # Not a bare NOT EXISTS, which PostgreSQL may run as a quadratic join when a sweep has just filled the table.
    return waiting().filter(~Coalesce(Exists(waiting().filter(lane=OuterRef("lane"), id__lt=OuterRef("id"))), False))


def claimable(queue: str) -> QuerySet[Job]:
    return heads().filter(~is_leased(), queue=queue, kind__in=list(KINDS), not_before__lte=timezone.now())


def claim(queue: str) -> Claim | None:
    # A lane is as urgent as its most urgent job, since that one waits for the lane's oldest.
    most_urgent = waiting().filter(lane=OuterRef("lane")).order_by("priority").values("priority")[:1]
    for job in claimable(queue).order_by(Subquery(most_urgent), "id")[:50]:
        owner = uuid.uuid4()
        try:
            with transaction.atomic():
                # A locked lease belongs to a worker that is publishing. Waiting for it would hold up other lanes.
                expired = Lease.objects.filter(lane=job.lane, expires_at__lte=Now())
                Lease.objects.filter(pk__in=expired.select_for_update(skip_locked=True)).delete()
                Lease.objects.create(lane=job.lane, owner=owner, expires_at=_lease_end())
                # The attempt is counted first, so that a job which kills its worker also runs out of them.
                unchanged = waiting().filter(pk=job.pk, attempts=job.attempts, errors=job.errors)
                if not unchanged.update(attempts=F("attempts") + 1):
                    raise IntegrityError("Another worker ran the job meanwhile")
                job.attempts += 1
                same_work = Job.objects.filter(lane=job.lane, key=job.key)
                return Claim(job, owner, list(same_work.values_list("pk", flat=True)))
        except IntegrityError:
            continue
    return None


def _lease_end() -> Expression:
    """By the database's clock, which is the one that all hosts share."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def run(held: Claim) -> None:
    job, began = held.job, time.monotonic()
    facts = {"job": job.pk, "kind": job.kind, "study": job.study_id, "attempt": job.attempts}
    with serving(job.request_id):
        if job.attempts - job.errors > MAX_LOST_WORKERS:
            logger.error("The job lost too many workers", extra={"facts": facts})
            _settle(held, partial(_give_up, held, "Worker lost"))
            return
        try:
            with _renewing(held):
                publish = KINDS[job.kind].prepare(job)
            stored = _finish(held, publish, Job.objects.filter(pk__in=held.covers).delete)
        except Exception as error:
            if is_outage(error):
                logger.warning("An outage interrupted the job", exc_info=True, extra={"facts": facts})
                _settle(held, partial(_postpone, job, OUTAGE_PAUSE_SECONDS, attempts=job.attempts - 1))
            else:
                logger.exception("The job raised an error", extra={"facts": facts})
                _settle(held, partial(_count_error, held, type(error).__name__))
        else:
            facts["ms"] = round((time.monotonic() - began) * 1000)
            logger.info("Job done" if stored else "Another worker took the job over", extra={"facts": facts})


@transaction.atomic
def _finish(held: Claim, *steps: Callable[[], object]) -> bool:
    """Take the steps and release the lane, unless the lease has passed to another worker."""
    # The lock keeps the lease ours until the commit, however long the steps take.
    if not held.lease.select_for_update().exists():
        return False
    for step in (*steps, held.lease.delete):
        step()
    return True


def _settle(held: Claim, step: Callable[[], None]) -> None:
    """Record how an attempt ended, waiting out any outage. Unrecorded, it would count as a lost worker."""
    while True:
        try:
            _finish(held, step)
            return
        except Exception as error:
            if not is_outage(error):
                raise
            connection.close()
            time.sleep(OUTAGE_PAUSE_SECONDS)


def _postpone(job: Job, seconds: float, **fields: object) -> None:
    Job.objects.filter(pk=job.pk).update(not_before=timezone.now() + timedelta(seconds=seconds), **fields)


def _count_error(held: Claim, cause: str) -> None:
    job = held.job
    _postpone(job, 2**job.errors, errors=job.errors + 1, cause=cause)
    if job.errors + 1 >= MAX_ERRORS:
        _give_up(held, cause)


def _give_up(held: Claim, cause: str) -> None:
    job = held.job
    Job.objects.filter(pk__in=held.covers).exclude(pk=job.pk).delete()
    Job.objects.filter(pk=job.pk).update(failed_at=timezone.now(), cause=cause)
    try:
        if give_up := KINDS[job.kind].give_up:
            with transaction.atomic():
                give_up(job)
    except Exception as error:
        if is_outage(error):
            raise
        # The job must still end, or it would block its lane for good.
        logger.exception("Reporting the job's failure failed too")


@contextmanager
def _renewing(held: Claim) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(settings.LEASE_SECONDS / 4):
            try:
                held.lease.update(expires_at=_lease_end())
            except Error:
                logger.warning("A lease could not be renewed", extra={"facts": {"job": held.job.pk}})
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def drain(*queues: str, until: Callable[[], bool] = lambda: False) -> None:
    """Run the jobs that are due, on the given queues or on all."""
    while not until() and (held := next(filter(None, map(claim, queues or QUEUES)), None)):
        run(held)
