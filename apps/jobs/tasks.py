"""The one Celery task. Its message names a queue, and the database says what to do."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from celery import shared_task
from celery.worker import state
from django.db import connection

from apps.jobs.outages import is_outage
from apps.jobs.runner import drain

logger = logging.getLogger(__name__)
#: Held while this process runs jobs, whether a message or its own look at the database started them.
busy = threading.Lock()
_sender = ThreadPoolExecutor(1)
_unsent: set[str] = set()


@contextmanager
def surviving(what: str) -> Iterator[None]:
    """Log an error and go on, with a fresh connection."""
    try:
        yield
    except Exception as error:
        logger.log(logging.WARNING if is_outage(error) else logging.ERROR, "%s failed", what, exc_info=True)
        connection.close()


@shared_task
def work(queue: str) -> None:
    with busy, surviving("Looking for work"):
        # Celery's signal handlers put the exit code in these, and it may be 0.
        drain(queue, until=lambda: state.should_stop is not None or state.should_terminate is not None)


def send_wake_up(queue: str) -> None:
    """Publish from another thread, since no socket time-out bounds a name lookup, and a request must not wait."""
    if queue not in _unsent:
        _unsent.add(queue)
        _sender.submit(_publish, queue)


def _publish(queue: str) -> None:
    _unsent.discard(queue)
    try:
        work.apply_async((queue,), queue=queue)
    except Exception as error:
        logger.warning("The broker took no message for the %s queue (%s)", queue, type(error).__name__)
