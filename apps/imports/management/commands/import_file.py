import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from apps.accounts import members
from apps.accounts.management.base import PortalCommand
from apps.imports import uploads
from apps.imports.models import Status
from apps.jobs.queue import IMPORTS
from apps.jobs.runner import drain
from apps.records import datasets
from apps.records.problems import Rejected
from apps.studies.access import open_study

OPTIONS = ("reason", "dry_run", "skip_invalid", "source", "replace", "mapping", "mapping_of")


class Command(PortalCommand):
    help = "Import a file into a study's dataset, with a user's rights. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study_id", type=int)
        parser.add_argument("dataset", choices=list(datasets.DATASETS))
        parser.add_argument("file", type=Path)
        parser.add_argument("--user", required=True, metavar="EMAIL")
        parser.add_argument("--reason", default="", help="needed if the file corrects stored rows")
        parser.add_argument("--dry-run", action="store_true", help="check the file and store nothing")
        parser.add_argument("--skip-invalid", action="store_true", help="store the good rows even if others are bad")
        parser.add_argument("--source", default="", help="a name for where the file is from")
        parser.add_argument("--replace", action="store_true", help="withdraw the source's rows that the file lacks")
        parser.add_argument("--mapping", metavar="JSON", help="which columns, codes and constants the file has")
        parser.add_argument("--mapping-of", type=int, metavar="IMPORT_ID", help="use that import's mapping")

    def handle(self, *args: str, study_id: int, dataset: str, file: Path, user: str, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        try:
            uploads.check_size(file.stat().st_size)
            upload = uploads.submit(
                access=open_study(members.with_email(user), study_id),
                dataset=datasets.named(dataset),
                name=file.name,
                content=file.read_bytes(),
                **{name: options[name] for name in OPTIONS},
            )
        except Rejected as rejected:
            raise CommandError(" ".join(found.message for found in rejected.problems)) from None
        while upload.is_busy:
            drain(IMPORTS)
            upload.refresh_from_db(fields=["status", "report", "errors"])
            time.sleep(0.05 if upload.is_busy else 0)
        for error in upload.errors:
            place = [f"{part} {error[part]!r}" for part in ("row", "column", "value") if error[part] is not None]
            self.stderr.write(f"{', '.join(place) or 'file'}: {error['message']}")
        if upload.status != Status.DONE:
            raise CommandError(f"{upload.get_status_display()}: nothing was stored.")
        self.stdout.write(", ".join(f"{count} {name}" for name, count in upload.counts.items()))
        for cause, count in upload.outcome["skipped_by_cause"].items():
            self.stdout.write(f"  skipped, {cause}: {count}")
        if upload.dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
