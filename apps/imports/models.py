from typing import Any

from django.db import models
from django.utils import timezone

from apps.accounts.models import User, random_id
from apps.records.models import SourceFile
from apps.records.problems import Problem, problem, storable
from apps.studies.models import Study

MAX_ERRORS = 100_000
COUNTS = ("added", "changed", "unchanged", "withdrawn", "skipped")


class Status(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running", "Running"
    DONE = "done", "Done"
    REJECTED = "rejected", "Rejected"
    FAILED = "failed", "Failed"


BUSY = (Status.QUEUED, Status.RUNNING)


class Submission(models.Model):
    """A file for a worker to import, and the report of how that went."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    dry_run = models.BooleanField(default=False)
    #: None stands for a saved one, if there is one that fits.
    mapping = models.JSONField(null=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stage = models.CharField(max_length=100, blank=True)
    percent = models.SmallIntegerField(default=0)
    report = models.JSONField(default=dict)
    errors = models.JSONField(default=list)
    #: Counts its previews, so that a form from an earlier one does nothing.
    round = models.IntegerField(default=0)
    #: Of what the last preview showed. A confirmed preview is applied only if it would still do just that.
    digest = models.CharField(max_length=64, blank=True)

    class Meta:
        abstract = True
        ordering = ["-created_at", "id"]

    @property
    def is_busy(self) -> bool:
        return self.status in BUSY

    @property
    def is_applied(self) -> bool:
        return self.status == Status.DONE and not self.dry_run

    @property
    def state(self) -> tuple[str, str]:
        """A pill's style and words."""
        if self.status == Status.DONE:
            return ("none", "Previewed only") if self.dry_run else ("good", "Imported")
        return "none" if self.is_busy else "red", self.get_status_display()

    def show_progress(self, percent: int, stage: str) -> None:
        # The condition stops a worker that lost its lease from reopening an import that another has finished.
        self._row().filter(status__in=BUSY).update(status=Status.RUNNING, percent=percent, stage=stage)

    def finish(self, status: Status, problems: list[Problem], report: dict[str, Any], **fields: Any) -> None:
        errors = [found._asdict() for found in problems[:MAX_ERRORS]]
        fields = storable({**fields, "report": {**report, "error_count": len(problems)}})
        self._row().update(status=status, percent=100, stage="", errors=errors, **fields)

    def fail(self) -> None:
        message = "The portal failed on this file, and stored none of it. Tell your site administrator."
        self.finish(Status.FAILED, [problem(message)], {})

    def reopen(self, **fields: Any) -> bool:
        """Make a finished preview wait for a worker again, unless another request just has."""
        row = self._row().filter(dry_run=True, round=self.round).exclude(status__in=BUSY)
        return bool(row.update(status=Status.QUEUED, percent=0, round=self.round + 1, **storable(fields)))

    def _row(self) -> models.QuerySet:
        return type(self)._default_manager.filter(pk=self.pk)


class Upload(Submission):
    """A file on its way into one dataset of one study."""

    #: The fields that are too large for a list.
    DETAILS = ("errors", "understood", "preview")

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    dataset = models.CharField(max_length=50)
    source = models.CharField(max_length=100, blank=True)
    skip_invalid = models.BooleanField(default=False)
    replace = models.BooleanField(default=False)
    #: It came through the import page, where a person sees a preview and confirms it.
    is_guided = models.BooleanField(default=False)
    #: Its sender says that it is no retry, even if the same file came before.
    is_new = models.BooleanField(default=False)

    #: Of the file's headers. Files that share it can share a mapping.
    shape = models.CharField(max_length=64, blank=True)
    mapping_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    understood = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    #: The study's version once it had been applied, and the same again if that was its own batch.
    version = models.IntegerField(null=True)
    batch = models.IntegerField(null=True)

    @property
    def outcome(self) -> dict[str, Any]:
        nothing = dict.fromkeys((*COUNTS, "rows", "removals", "error_count"), 0)
        return {**nothing, "needs_reason": False, "skipped_by_cause": {}, "ignored_columns": [], **self.report}

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.outcome[name] for name in COUNTS}


class SkippedRow(models.Model):
    """A bad row that an import left out. It is deleted when it has been resolved."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    dataset = models.CharField(max_length=50)
    subject = models.CharField(max_length=100, blank=True)
    upload = models.ForeignKey(Upload, models.PROTECT, related_name="+")
    row = models.IntegerField()
    #: As the file had them.
    cells = models.JSONField()
    #: The cells by which a later write is known to be this row, mended. Empty if there is no telling.
    known_by = models.JSONField()
    message = models.TextField()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["study", "dataset", "subject"], name="skipped_by_subject")]
