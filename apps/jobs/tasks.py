"""The one Celery task. Its message names a queue, and the database says what to do."""

import logging

from celery import shared_task
from kombu.exceptions import OperationalError

from apps.jobs.runner import drain

logger = logging.getLogger(__name__)


@shared_task
def work(queue: str) -> None:
    drain(queue)


def send_wake_up(queue: str) -> None:
    try:
        work.apply_async((queue,), queue=queue)
    except OperationalError as error:
        logger.warning("The broker took no message for the %s queue: %s", queue, error)
