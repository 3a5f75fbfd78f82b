from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.http import Http404


class PortalCommand(BaseCommand):
    """A command whose refusals are one line, not a traceback."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not connection.introspection.table_names():
            call_command("migrate", verbosity=0)
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (PermissionDenied, Http404) as error:
            raise CommandError(str(error)) from error
