from typing import Any

from django.conf import settings
from django.core.management import CommandError

from apps.accounts.invitations import setup_path
from apps.accounts.management.base import PortalCommand


class Command(PortalCommand):
    help = "Print a one-time link that creates the site administrator. Any earlier one stops working."

    def handle(self, *args: str, **options: Any) -> None:
        if not (path := setup_path()):
            raise CommandError("The portal has a site administrator. If they are locked out, use reset_signin.")
        self.stdout.write(settings.LINK_URL + path)
