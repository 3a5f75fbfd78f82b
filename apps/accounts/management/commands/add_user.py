from argparse import ArgumentParser
from typing import Any

from apps.accounts import members, organizations
from apps.accounts.management.base import PortalCommand
from apps.accounts.models import Role
from apps.accounts.signin import set_password_url


class Command(PortalCommand):
    help = "Add a person, and print the link with which they set a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--organization", required=True, metavar="NAME")
        parser.add_argument("--role", required=True, choices=Role.values)

    def handle(self, *args: str, email: str, organization: str, role: str, **options: Any) -> None:
        user = members.add_user(actor=None, email=email, organization=organizations.named(organization), role=role)
        self.stdout.write(set_password_url(user))
