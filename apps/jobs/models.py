from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work that is owed. It is deleted in the transaction that publishes its outcome."""

    kind = models.CharField(max_length=30)
    queue = models.CharField(max_length=20)
    study_id = models.BigIntegerField(null=True, db_index=True)
    key = models.CharField(max_length=100)
    #: Jobs of one lane run one at a time, oldest first.
    lane = models.CharField(max_length=200, db_index=True)
    priority = models.SmallIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(default=timezone.now)
    attempts = models.SmallIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)


class Lease(models.Model):
    """A worker's hold on a lane. It is apart from the job so that renewing it never waits on a job's row."""

    lane = models.CharField(max_length=200, primary_key=True)
    owner = models.UUIDField()
    expires_at = models.DateTimeField()
