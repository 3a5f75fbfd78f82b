from typing import Any

from django.core.management.commands import flush

from apps.reports import protection


class Command(flush.Command):
    """Django's command that empties the whole database, which the trail's triggers would otherwise refuse."""

    def handle(self, **options: Any) -> None:
        with protection.lifted():
            super().handle(**options)
