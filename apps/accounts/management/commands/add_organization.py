from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from apps.accounts import organizations
from apps.accounts.management.base import PortalCommand
from apps.accounts.models import Kind


class Command(PortalCommand):
    help = "Add a sponsor or a CRO."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--kind", required=True, choices=Kind.values)
        parser.add_argument("--partner", action="append", default=[], metavar="NAME")
        parser.add_argument("--share-benchmarks", action="store_true", help="opt in to anonymous peer benchmarks")

    @transaction.atomic
    def handle(self, *args: str, name: str, kind: str, partner: list[str], **options: Any) -> None:
        added = organizations.add_organization(
            actor=None, name=name, kind=kind, share_benchmarks=options["share_benchmarks"]
        )
        for other in partner:
            organizations.set_partnership(actor=None, first=added, second=organizations.named(other))
        self.stdout.write(f"Added {added}.")
