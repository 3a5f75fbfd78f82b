import os
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from apps.operations import archive


class Command(BaseCommand):
    help = "Write the whole portal to one file, while it runs. The file holds unblinded data and is not encrypted."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a new file, or - for standard output")

    def handle(self, *args: str, file: str, **options: Any) -> None:
        try:
            counts = archive.write(sys.stdout.buffer) if file == "-" else save(Path(file))
        except OSError as error:
            raise CommandError(f"Can't write {file}: {error.strerror}.") from error
        report = self.stderr if file == "-" else self.stdout
        report.write(f"Backed up {counts.total():,} rows of {len(counts)} tables.", style_func=str)


def save(path: Path) -> Counter[str]:
    """The file appears whole or not at all, and only its owner can read it."""
    if path.exists():
        raise CommandError(f"{path} exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as stream:
            counts = archive.write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.rename(path)
    return counts
