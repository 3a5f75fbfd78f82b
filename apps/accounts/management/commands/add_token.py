from argparse import ArgumentParser
from typing import Any

from apps.accounts import members, tokens
from apps.accounts.management.base import PortalCommand


class Command(PortalCommand):
    help = "Create an API token for an account, and print it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: str, email: str, **options: Any) -> None:
        self.stdout.write(tokens.add_token(actor=None, user=members.with_email(email), name="Command line"))
