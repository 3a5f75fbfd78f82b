from typing import Any

from django.core.management import BaseCommand

from apps.jobs.worker import run_scheduler


class Command(BaseCommand):
    help = "Wake the workers for retries, lost messages and clocks that are still open."

    def handle(self, *args: str, **options: Any) -> None:
        run_scheduler()
