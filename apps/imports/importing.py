"""The worker's half of an import: read the file, plan the write, and store or preview it."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.models.fields.json import KT
from django.http import Http404

from apps.imports import previews, reading, skipped
from apps.imports.models import Status, Upload
from apps.imports.uploads import uploads_for
from apps.jobs.models import Job
from apps.records import conflicts, datasets, undoing
from apps.records.garbage import no_collection
from apps.records.ingest import accept, apply, locked, renewed
from apps.records.models import SourceFile
from apps.records.planning import Plan, Write, plan
from apps.records.problems import Problem, Rejected, problem
from apps.studies.access import open_study


@no_collection()
def prepare(job: Job) -> Callable[[], None]:
    run = _Import(Upload.objects.select_related("user", "file").defer(*Upload.DETAILS).get(pk=int(job.key)))
    try:
        planned = run.plan()
    except Rejected as rejected:
        problems = rejected.problems
        return lambda: run.reject(problems)
    return run.preview(planned) if run.upload.dry_run else lambda: run.store(planned)


def give_up(job: Job) -> None:
    Upload(pk=int(job.key)).fail()


@dataclass
class _Import:
    upload: Upload
    #: What is known so far, for the upload's fields and for its report.
    fields: dict[str, Any] = field(default_factory=lambda: {"understood": {}, "preview": {}})
    report: dict[str, Any] = field(default_factory=dict)

    def plan(self) -> Plan:
        upload, dataset = self.upload, datasets.named(self.upload.dataset)
        try:
            self.access = open_study(upload.user, upload.study_id)
            dataset.require_writer(self.access)
        except (Http404, PermissionDenied):
            raise Rejected(problem("Whoever uploaded this file may no longer change the study.")) from None
        upload.show_progress(10, "Reading the file")
        self.undone = undoing.undone(upload.study_id)
        self.read = self._read_with_saved_mapping()
        self.fields["understood"] = self.read.understood
        self.report = {"rows": self.read.total, "ignored_columns": self.read.ignored_columns}
        if upload.replace and self.read.is_partial:
            raise Rejected(problem("This feed holds only changes, so it can't replace its source.", column="replace"))
        upload.show_progress(35, f"Checking {self.read.total:,} rows")
        options = {name: getattr(upload, name) for name in ("reason", "source", "replace", "skip_invalid", "file_id")}
        planned = plan(
            Write(self.access, dataset, self.read.table, self.read.withdraw, withdraw_if_stored=True, **options)
        )
        self._refuse_replay(planned)
        accept(planned, dry_run=upload.dry_run or upload.is_guided)
        upload.show_progress(65, "Preparing the preview" if upload.dry_run else f"Storing {self.read.total:,} rows")
        return planned

    def reject(self, problems: list[Problem]) -> None:
        # A guided upload goes back to its preview, where it can be mended.
        dry_run = self.upload.dry_run or self.upload.is_guided
        self.upload.finish(Status.REJECTED, problems, self.report, dry_run=dry_run, **self.fields)

    def preview(self, planned: Plan, **more: Any) -> Callable[[], None]:
        self.fields |= {"dry_run": True, "digest": planned.digest, "preview": previews.of(planned) | more}
        return lambda: self._finish(planned)

    @no_collection()
    def store(self, planned: Plan) -> None:
        try:
            planned = renewed(planned, locked(self.upload.study_id))
            if self.upload.is_guided and not planned.is_rejected and planned.digest != self.upload.digest:
                self.preview(planned, moved=True)()
                return
            self._refuse_replay(planned)
            planned = apply(planned)
        except Rejected as rejected:
            self.reject(rejected.problems)
            return
        skipped.keep(self.upload, planned)
        # Both parties see an applied import, and its raw rows may hold what was left out, such as another study's.
        self.fields["understood"] = {**self.read.understood, "sample": []}
        self.fields |= {
            "version": planned.applied_version,
            "batch": planned.applied_version if planned.writes else None,
        }
        self._finish(planned)

    def _finish(self, planned: Plan) -> None:
        causes = planned.skipped + self.read.skipped
        counts = {**planned.counts, "skipped": causes.total(), "skipped_by_cause": causes, "removals": planned.removals}
        report = {**self.report, **counts, "needs_reason": planned.needs_reason}
        self.upload.finish(Status.DONE, planned.problems, report, **self.fields)

    def _applied(self) -> QuerySet[Upload]:
        """The study's earlier imports that still stand, newest first."""
        applied = uploads_for(self.access).exclude(version=None).exclude(batch__in=self.undone)
        return applied.defer(*Upload.DETAILS).order_by("-version", "-created_at")

    def _read_with_saved_mapping(self) -> reading.Reading:
        upload = self.upload
        read = self._read(upload.mapping or {})
        if not upload.shape:
            titles = read.understood.get("header") or read.understood.get("sheets")
            upload.shape = hashlib.sha256(ascii(sorted(titles or [])).encode()).hexdigest()
        self.fields["shape"] = upload.shape
        if upload.mapping is not None:
            return read
        saved = _saved_mapping(self._applied(), upload)
        upload.mapping = saved.mapping if saved else {}
        self.fields |= {"mapping": upload.mapping, "mapping_from_id": saved and saved.pk}
        return self._read(upload.mapping) if upload.mapping else read

    def _read(self, mapping: dict[str, Any]) -> reading.Reading:
        upload = self.upload
        study_ids = self._applied().values_list(KT("understood__study_id"), flat=True)[:200]
        earlier = reading.Earlier(next(filter(None, study_ids), ""), self._odm_files)
        dataset = datasets.named(upload.dataset)
        return reading.read(upload.file.name, bytes(upload.file.content), dataset, mapping, self.access, earlier)

    def _odm_files(self) -> Iterator[bytes]:
        feeds = self._applied().filter(dataset=self.upload.dataset, understood__format="odm").reverse()
        for file_id in list(feeds.values_list("file_id", flat=True)):
            yield bytes(SourceFile.objects.get(pk=file_id).content)

    def _refuse_replay(self, planned: Plan) -> None:
        upload = self.upload
        if upload.is_guided or upload.is_new:
            return
        same = {name: getattr(upload, name) for name in ("user", "dataset", "reason", "source", "replace")}
        twins = self._applied().filter(file__sha256=upload.file.sha256, **same)
        last = next((twin.version for twin in twins if twin.mapping == upload.mapping), None)
        if last is not None:
            # A feed of changes is sent once, so a second copy can only be a retry.
            conflicts.refuse_replay(planned, last, may_restore=not self.read.is_partial)


def _saved_mapping(applied: QuerySet[Upload], upload: Upload) -> Upload | None:
    """The last import whose mapping fits. Where nobody sees a preview, both its source and its columns must match."""
    earlier = applied.filter(dataset=upload.dataset)
    same_source = earlier.filter(source__iexact=upload.source) if upload.source else earlier.none()
    found = same_source.filter(shape=upload.shape).first()
    if upload.is_guided:
        found = found or earlier.filter(shape=upload.shape).first() or same_source.first()
    return found if found and found.mapping else None
