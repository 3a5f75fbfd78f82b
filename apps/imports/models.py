from django.db import models
from django.utils import timezone

from apps.accounts.models import User, random_id
from apps.records.models import SourceFile
from apps.studies.models import Study


class Status(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running", "Running"
    DONE = "done", "Done"
    REJECTED = "rejected", "Rejected"
    FAILED = "failed", "Failed"


class Upload(models.Model):
    """A file on its way into a dataset, and the report of how that went."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    dataset = models.CharField(max_length=50)
    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    source = models.CharField(max_length=100, blank=True)
    dry_run = models.BooleanField(default=False)
    skip_invalid = models.BooleanField(default=False)
    replace = models.BooleanField(default=False)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stage = models.CharField(max_length=100, blank=True)
    percent = models.SmallIntegerField(default=0)
    #: The counts, and what was left out and why.
    report = models.JSONField(default=dict)
    errors = models.JSONField(default=list)

    class Meta:
        ordering = ["-created_at", "id"]

    @property
    def is_busy(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)
