from typing import Any

from django.core.management import BaseCommand

from apps.demo import portfolio


class Command(BaseCommand):
    help = "Load the simulated portfolio. `serve --demo` runs this."

    def handle(self, *args: str, **options: Any) -> None:
        portfolio.load()
