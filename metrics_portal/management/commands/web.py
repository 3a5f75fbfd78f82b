from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from metrics_portal.webserver import WebServer


class Command(BaseCommand):
    help = "Run the web server alone, on PORTAL_LISTEN. It neither migrates nor starts workers."

    def handle(self, *args: str, **options: Any) -> None:
        WebServer(bind=settings.LISTEN, graceful_timeout=25).run()
