"""Declaring kinds of work, and asking for some."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import transaction

from apps.jobs.models import Job
from apps.jobs.origin import request_id

#: Each has workers of its own, so that a long import never holds up another study's results.
QUEUES = IMPORTS, METRICS = ("imports", "metrics")
#: Priorities: what a user is waiting for comes first.
URGENT, BACKGROUND = 0, 1


@dataclass(frozen=True)
class Kind:
    name: str
    queue: str
    #: Does the slow part, and returns the step that stores the outcome. That step runs in a transaction,
    #: and only if this worker still holds the job.
    prepare: Callable[[Job], Callable[[], None]]
    #: Whether all of a study's jobs of this kind must run in the order in which they were asked for.
    in_order: bool = False
    #: Called when the last attempt has failed.
    give_up: Callable[[Job], None] | None = None
    #: Called every minute, to enqueue work that is owed without anyone's write.
    sweep: Callable[[], None] | None = None


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def enqueue(name: str, study_id: int | None, key: str, priority: int = URGENT) -> None:
    """Call it inside the transaction that makes the work owed, so that neither commits without the other."""
    kind = KINDS[name]
    lane = f"{name}:{study_id}" if kind.in_order else f"{name}:{study_id}:{key}"
    Job.objects.create(
        kind=name,
        queue=kind.queue,
        study_id=study_id,
        key=key,
        lane=lane,
        priority=priority,
        request_id=request_id.get(),
    )
    if settings.REDIS_URL:
        transaction.on_commit(partial(wake, kind.queue))


def wake(queue: str) -> None:
    """Tell a worker to look for work. A lost message only delays it until a worker looks by itself."""
    from apps.jobs.tasks import send_wake_up

    send_wake_up(queue)
