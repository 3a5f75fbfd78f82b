import socket
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command

from apps.accounts.invitations import setup_path
from apps.jobs.queue import QUEUES
from apps.jobs.worker import run_scheduler, run_worker
from metrics_portal.supervisor import supervise
from metrics_portal.webserver import WebServer


class Command(BaseCommand):
    help = "Migrate the database, then run the web server and the workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.allow_abbrev = False  # the settings look for --demo as written
        parser.add_argument("--demo", action="store_true", help="serve simulated data from a database of its own")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: str, host: str, port: int, **options: Any) -> None:
        try:
            socket.create_server((host, port)).close()
        except OSError as error:
            raise CommandError(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
        call_command("migrate", verbosity=0)
        url = settings.LINK_URL = settings.PORTAL_URL or f"http://127.0.0.1:{port}"
        if settings.DEMO:
            call_command("load_demo")
        elif path := setup_path():
            self.stdout.write(f"Create the site administrator with this one-time link:\n  {url}{path}")
        self.stdout.write(f"Serving {'the simulated demo' if settings.DEMO else 'the portal'} at {url}/")
        self.stdout.flush()
        supervise(
            {
                "web": lambda: WebServer(bind=f"{host}:{port}").run(),
                **{f"{queue} worker": partial(run_worker, queue) for queue in QUEUES},
                **({"scheduler": run_scheduler} if settings.REDIS_URL else {}),
            }
        )
