"""The long-running processes: Celery workers, and the scheduler that wakes them."""

import logging
import threading
import time
from collections.abc import Sequence

from celery import current_app
from django.conf import settings
from django.db import connection

from apps.jobs.queue import KINDS, QUEUES, wake
from apps.jobs.runner import claimable

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 60


def run_worker(queue: str) -> None:
    """Run a Celery worker in this process. Without Redis its broker is its own memory, so it wakes itself."""
    if not settings.REDIS_URL:
        threading.Thread(target=run_scheduler, args=([queue], 0.05), daemon=True).start()
    current_app.Worker(
        hostname=f"{queue}@%h",
        queues=[queue],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        loglevel="WARNING",
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def run_scheduler(queues: Sequence[str] = QUEUES, interval: float = 2) -> None:
    """Wake the workers whenever a job is due, which covers lost messages, retries and dead workers' leases."""
    next_sweep = 0.0
    woken: dict[str, tuple[int, float]] = {}
    while True:
        try:
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                for kind in KINDS.values():
                    if kind.sweep and kind.queue in queues:
                        kind.sweep()
            for queue in queues:
                # One message drains a queue, so a busy worker needs no more until there is a newer job.
                newest = claimable(queue).order_by("-id").values_list("id", flat=True).first()
                last, at = woken.get(queue, (0, 0.0))
                if newest and (newest != last or time.monotonic() - at > 1):
                    woken[queue] = (newest, time.monotonic())
                    wake(queue)
        except Exception:
            logger.exception("Looking for work failed")
            connection.close()
            time.sleep(1)
        time.sleep(interval)
