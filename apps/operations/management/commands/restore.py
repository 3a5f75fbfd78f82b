from argparse import ArgumentParser, FileType
from typing import IO, Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import DataError, IntegrityError

from apps.operations import archive


class Command(BaseCommand):
    help = "Load a backup into an empty SQLite or PostgreSQL database, migrate it, and verify its trail."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), help="a file that `backup` wrote, or - for standard input")

    def handle(self, *args: str, file: IO[bytes], **options: Any) -> None:
        try:
            with file:
                counts = archive.read(file)
        except (DataError, IntegrityError) as error:
            raise CommandError(f"The database refused the backup's rows, and nothing was restored: {error}") from error
        self.stdout.write(f"Restored {counts.total():,} rows of {len(counts)} tables.")
        call_command("verify", stdout=self.stdout)
