from typing import Any

from django.core.management import BaseCommand

from apps.jobs.worker import run_scheduler
from metrics_portal.logs import capture_the_rest


class Command(BaseCommand):
    help = "Ask every minute for the work that no write did: after midnight, an upgrade or a failure."

    def handle(self, *args: str, **options: Any) -> None:
        capture_the_rest()
        run_scheduler()
