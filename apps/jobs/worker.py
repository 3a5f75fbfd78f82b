"""The long-running processes: Celery workers, and the scheduler that asks for work which no write did."""

import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from celery import current_app
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.utils import timezone

from apps.jobs.heartbeats import beating
from apps.jobs.models import Heartbeat, Job
from apps.jobs.queue import KINDS, QUEUES, wake
from apps.jobs.runner import claimable, waiting
from apps.jobs.tasks import busy, surviving, work

SCHEDULER = "scheduler"
SWEEP_SECONDS = 60
KEEP_FAILED_JOBS = timedelta(days=30)
KEEP_SILENT_WORKERS = timedelta(hours=1)


def run_worker(queue: str) -> None:
    """Run a Celery worker in this process. It also looks for work by itself, so that no message is ever needed."""
    if settings.REDIS_URL:
        # While Redis is away Celery does nothing but reconnect, so the watcher runs the task itself.
        _in_background(partial(_watch, queue, work, 1))
    else:
        _in_background(partial(_watch, queue, wake, 0.05))
        _in_background(partial(_keep_sweeping, [queue]))
    # Celery advises root to pass --uid, an option that our commands don't have. Messages are JSON, never pickles.
    warnings.simplefilter("ignore", SecurityWarning)
    worker = current_app.Worker(
        hostname=f"{queue}@%h",
        queues=[queue],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with beating(queue):
        worker.start()
        busy.acquire()  # lets the watcher finish its job, and start no other


def run_scheduler() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with beating(SCHEDULER):
        _keep_sweeping(QUEUES)


def sweep(queues: Sequence[str] = QUEUES) -> None:
    for kind in KINDS.values():
        if kind.sweep and kind.queue in queues:
            with surviving(f"The sweep for {kind.name}"):
                kind.sweep()
    now = timezone.now()
    for old in (
        Job.objects.filter(failed_at__lt=now - KEEP_FAILED_JOBS),
        Heartbeat.objects.filter(seen_at__lt=now - KEEP_SILENT_WORKERS),
    ):
        with surviving("Clearing up"):
            old.delete()


def _keep_sweeping(queues: Sequence[str]) -> None:
    while True:
        sweep(queues)
        time.sleep(SWEEP_SECONDS)


def _watch(queue: str, start: Callable[[str], None], seconds: float) -> None:
    """Start work that is due: retries, dead workers' jobs, and whatever no message announced."""
    anything = waiting().filter(queue=queue)  # a tenth of the cost of `claimable`
    while True:
        pause = 1.0
        with surviving("Looking for work"):
            if not busy.locked() and anything.exists() and claimable(queue).exists():
                start(queue)
            pause = seconds
        time.sleep(pause)


def _in_background(target: Callable[[], None]) -> None:
    threading.Thread(target=target, daemon=True).start()
