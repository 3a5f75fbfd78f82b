from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator
from django.db import transaction

from apps.accounts import audit, members
from apps.accounts.management.base import PortalCommand
from apps.accounts.signin import set_password_url


class Command(PortalCommand):
    help = "Print a new set-password link for someone who is locked out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--remove-second-factor", action="store_true", help="if the recovery codes are lost too")

    @transaction.atomic
    def handle(self, *args: str, email: str, remove_second_factor: bool, **options: Any) -> None:
        user = members.with_email(email)
        audit.record(None, "password.link", f"Issued a password link for {user}", organization=user.organization)
        if remove_second_factor:
            Authenticator.objects.filter(user=user).delete()
            audit.record(None, "factor.removed", f"Removed the second factor of {user}", organization=user.organization)
        self.stdout.write(set_password_url(user))
