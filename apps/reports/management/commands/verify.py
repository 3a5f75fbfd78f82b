from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from apps.accounts.management.base import PortalCommand
from apps.reports import seals, verification
from apps.reports.models import Cut, Seal
from apps.reports.protection import TRAIL


class Command(PortalCommand):
    help = "Check the audit trail, the data and the cuts for tampering. It changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--anchor", default="", help="the anchor that an earlier run printed")

    def handle(self, *args: str, anchor: str, **options: Any) -> None:
        newest, count = Seal.objects.order_by("id").last(), Seal.objects.count()
        if faults := list(verification.faults(anchor.strip().lower())):
            raise CommandError("\n".join(["The trail is not intact.", *faults]))
        waiting = sum(seals.unsealed(model).count() for model in TRAIL)
        self.stdout.write(
            f"No sign of tampering. Sealed entries: {count:,}. Cuts: {Cut.objects.count():,}. "
            f"Entries not yet sealed, and so not checked: {waiting:,}."
        )
        if newest:
            self.stdout.write(f"Keep this anchor outside the server, and give it to the next run:\n{newest.link}")
