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
    #: Times that a worker took it up, leaving out those that an outage cut short.
    attempts = models.SmallIntegerField(default=0)
    #: The attempts that raised an error. The other past ones lost their worker.
    errors = models.SmallIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)
    #: The class of the last error. Its message could quote study data.
    cause = models.CharField(max_length=100, blank=True)
    request_id = models.CharField(max_length=36, blank=True)


class Lease(models.Model):
    """A worker's hold on a lane. It is apart from the job so that renewing it never waits on a job's row."""

    lane = models.CharField(max_length=200, primary_key=True)
    owner = models.UUIDField()
    expires_at = models.DateTimeField()


class Heartbeat(models.Model):
    """The last sign of life of a worker or the scheduler."""

    #: The host and the process id.
    process = models.CharField(max_length=300, primary_key=True)
    #: A queue, or `scheduler`.
    role = models.CharField(max_length=20)
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
