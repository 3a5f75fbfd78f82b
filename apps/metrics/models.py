from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.records.models import Record, keyed_by
from apps.studies.models import Study


class Target(Record):
    metric = models.CharField(max_length=50)
    endpoint = models.CharField(max_length=100, blank=True, help_text="Leave it empty for all endpoints.")
    target = models.FloatField(
        null=True, blank=True, help_text="A rate runs from 0 to 1. Leave it empty to switch the default target off."
    )

    class Meta:
        constraints = keyed_by("metric", "endpoint")


class Run(models.Model):
    """One analysis of one study, stamped with all that its outcome depends on."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    analysis = models.CharField(max_length=50)
    #: The newest batch among the analysis's inputs.
    version = models.IntegerField()
    code = models.CharField(max_length=16)
    #: The day on which an open clock was read, if the outcome has one.
    day = models.DateField(null=True)
    is_current = models.BooleanField(default=True)
    #: Whether a data cut holds it, so that it outlives the run that supersedes it.
    is_pinned = models.BooleanField(default=False)
    finished_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "analysis"], condition=Q(is_current=True), name="one_current_run")
        ]


class ResultRow(models.Model):
    """A stored `results.Result`. Read it through `presenter`, which does the blinding."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_constraint=False, db_index=False)
    metric = models.CharField(max_length=50)
    endpoint = models.TextField()
    basis = models.TextField()
    by = models.TextField()
    group = models.TextField()
    value = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    n = models.IntegerField()
    excluded = models.IntegerField()
    method = models.TextField()
    status = models.CharField(max_length=10)
    reason = models.TextField()
    flag = models.CharField(max_length=5)
    target = models.FloatField(null=True)
    subjects = models.IntegerField()
    headline = models.BooleanField()
    band_only = models.BooleanField()
    comparison = models.TextField()

    class Meta:
        # Breakdowns are most of a run's rows, and a page shows few of them. The last two columns serve the menus.
        indexes = [
            models.Index(fields=["run", "by", "endpoint", "metric", "band_only", "subjects"], name="result_labels"),
            models.Index(fields=["run"], condition=Q(headline=True), name="result_headlines"),
        ]


class DetailRow(models.Model):
    """A stored `results.Detail`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_constraint=False)
    name = models.CharField(max_length=50)
    endpoint = models.TextField()
    group = models.TextField()
    columns = models.JSONField()
