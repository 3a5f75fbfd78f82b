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
from apps.studies.access import open_study


class Command(PortalCommand):
    help = "Import a file into a study's dataset, with a user's rights. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study_id", type=int)
        parser.add_argument("dataset", choices=list(datasets.DATASETS))
        parser.add_argument("file", type=Path)
        parser.add_argument("--user", required=True, metavar="EMAIL")
        parser.add_argument("--reason", default="", help="needed if the file corrects stored rows")
        parser.add_argument("--dry-run", action="store_true", help="check the file and store nothing")

    def handle(self, *args: str, study_id: int, dataset: str, file: Path, user: str, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        if file.stat().st_size > uploads.MAX_BYTES:
            raise CommandError(f"The file is larger than {uploads.MAX_BYTES // 2**20} MB. Split it.")
        upload = uploads.submit(
            access=open_study(members.with_email(user), study_id),
            dataset=datasets.named(dataset),
            name=file.name,
            content=file.read_bytes(),
            reason=options["reason"],
            dry_run=options["dry_run"],
        )
        while upload.is_busy:
            drain(IMPORTS)
            upload.refresh_from_db(fields=["status", "report", "errors"])
            time.sleep(0.05 if upload.is_busy else 0)
        for error in upload.errors:
            place = [f"{part} {error[part]!r}" for part in ("row", "column", "value") if error[part] is not None]
            self.stderr.write(f"{', '.join(place) or 'file'}: {error['message']}")
        if upload.status != Status.DONE:
            raise CommandError(f"{upload.get_status_display()}: nothing was stored.")
        self.stdout.write(", ".join(f"{upload.report[name]} {name}" for name in uploads.COUNTS))
