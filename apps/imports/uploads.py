"""Taking a file, and importing it in a worker."""

import hashlib
from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from apps.imports import delimited
from apps.imports.models import Status, Upload
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.records import datasets, sql
from apps.records.datasets import Dataset
from apps.records.ingest import accept, apply
from apps.records.models import SourceFile
from apps.records.planning import Plan, Write, plan
from apps.records.problems import Problem, Rejected, problem
from apps.studies.access import Access, open_study

MAX_BYTES = 200 * 2**20
MAX_ERRORS = 100_000
COUNTS = ("added", "changed", "unchanged", "withdrawn", "skipped")


def uploads_for(access: Access) -> QuerySet[Upload]:
    """A blinded user sees only their own uploads, since a file's name or errors could unblind them."""
    uploads = Upload.objects.filter(study=access.study).select_related("user", "file").defer("file__content")
    if access.unblinded:
        return uploads
    return uploads.filter(user=access.user, dataset__in=[n for n, d in datasets.DATASETS.items() if not d.is_blinded])


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Rejected(problem(f"The file is larger than {MAX_BYTES // 2**20} MB. Split it.", column="file"))


@transaction.atomic
def submit(*, access: Access, dataset: Dataset, name: str, content: bytes, **options: Any) -> Upload:
    dataset.require_writer(access)
    check_size(len(content))
    file = SourceFile.objects.create(name=name[-255:], sha256=hashlib.sha256(content).hexdigest(), content=content)
    upload = Upload.objects.create(study=access.study, user=access.user, dataset=dataset.name, file=file, **options)
    enqueue("import", access.study.pk, str(upload.pk))
    return upload


def prepare(job: Job) -> Callable[[], None]:
    upload = Upload.objects.select_related("user", "file").get(pk=int(job.key))
    try:
        planned, ignored = _plan(upload)
    except Rejected as rejected:
        problems = rejected.problems
        return lambda: _finish(upload, Status.REJECTED, problems)

    def publish() -> None:
        try:
            done = planned if upload.dry_run else apply(planned)
        except Rejected as rejected:
            _finish(upload, Status.REJECTED, rejected.problems)
        else:
            extra = {"skipped_by_cause": done.skipped, "needs_reason": done.needs_reason, "ignored_columns": ignored}
            _finish(upload, Status.DONE, done.problems, **done.counts, **extra)

    return publish


def _plan(upload: Upload) -> tuple[Plan, list[str]]:
    dataset = datasets.named(upload.dataset)
    try:
        access = open_study(upload.user, upload.study_id)
        dataset.require_writer(access)
    except (Http404, PermissionDenied):
        raise Rejected(problem("Whoever uploaded this file may no longer change the study.")) from None
    _progress(upload, 10, "Reading the file")
    with sql.no_collection():
        reading = delimited.read(bytes(upload.file.content), dataset)
    count = len(reading.table.rows)
    _progress(upload, 35, f"Checking {count:,} rows")
    options = {name: getattr(upload, name) for name in ("reason", "source", "replace", "skip_invalid", "file_id")}
    planned = plan(Write(access, dataset, reading.table, **options))
    accept(planned, dry_run=upload.dry_run)
    _progress(upload, 65, f"Storing {count:,} rows")
    return planned, reading.ignored_columns


def _progress(upload: Upload, percent: int, stage: str) -> None:
    # The condition stops a worker that lost its lease from reopening an import that another has finished.
    busy = Upload.objects.filter(pk=upload.pk, status__in=[Status.QUEUED, Status.RUNNING])
    busy.update(status=Status.RUNNING, percent=percent, stage=stage)


def _finish(upload: Upload, status: Status, problems: list[Problem], **report: Any) -> None:
    Upload.objects.filter(pk=upload.pk).update(
        status=status,
        percent=100,
        stage="",
        report={**report, "error_count": len(problems)},
        errors=[found._asdict() for found in problems[:MAX_ERRORS]],
    )


def give_up(job: Job) -> None:
    message = "The portal failed on this file, and stored none of it. Tell your site administrator."
    _finish(Upload(pk=int(job.key)), Status.FAILED, [problem(message)])
