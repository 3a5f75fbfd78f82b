from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from apps.jobs.queue import QUEUES
from apps.jobs.worker import run_worker
from metrics_portal.logs import capture_the_rest


class Command(BaseCommand):
    help = "Run one Celery worker for a queue. Start several to work in parallel."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES)

    def handle(self, *args: str, queue: str, **options: Any) -> None:
        capture_the_rest()
        run_worker(queue)
