from datetime import datetime
from urllib.parse import urlencode

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User, random_id
from apps.metrics.declarations import ANALYSES, METRICS
from apps.metrics.results import RED
from apps.studies.models import Study


class Status(models.TextChoices):
    OPEN = "open", "Open"
    ACKNOWLEDGED = "acknowledged", "Acknowledged"
    CLOSED = "closed", "Closed"


class Cause(models.TextChoices):
    """A fixed list, so that blinded users can be told the cause."""

    METHOD = "method", "Acquisition method inadequate"
    SITE = "site", "Site not following the guidelines"
    READER = "reader", "Reader training"
    DESIGN = "design", "Read design or criteria"
    SPONSOR = "sponsor", "Delay at the sponsor"
    CRO = "cro", "Delay at the CRO"
    DATA = "data", "Error in the data"
    EXPECTED = "expected", "Expected for this kind of study"
    CHANCE = "chance", "Chance, or too few cases"
    OTHER = "other", "Other"


class Finding(models.Model):
    """A metric that has been flagged on one endpoint of a study. It outlives the runs that flag it."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    analysis = models.CharField(max_length=50)
    metric = models.CharField(max_length=50)
    endpoint = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "analysis", "metric", "endpoint"], name="finding_once")]

    def get_absolute_url(self) -> str:
        return reverse("finding", args=[self.study_id, self.pk])

    @property
    def title(self) -> str:
        name = METRICS[self.metric].title if self.metric in METRICS else self.metric
        return f"{name}: {self.endpoint}" if self.endpoint else name

    @property
    def evidence_url(self) -> str:
        is_declared = self.metric in METRICS and self.analysis in ANALYSES
        name = (METRICS[self.metric].page or ANALYSES[self.analysis].page) if is_declared else "study"
        page = reverse(name, args=[self.study_id])
        return f"{page}?{urlencode({'endpoint': self.endpoint})}" if self.endpoint else page


class Flag(models.Model):
    """A finding as the blinded, or the unblinded, see it. Each follows only the figures that its audience gets."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="flags", db_index=False)
    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    blinded = models.BooleanField()
    #: Amber or red; empty once the figures are no longer flagged.
    level = models.CharField(max_length=5)
    sentence = models.TextField()
    #: For each group that has been flagged since it was last clear, the worst that it has been.
    worst = models.JSONField(default=dict)
    status = models.CharField(max_length=15, choices=Status, default=Status.OPEN)
    #: When it was last raised, for the first time or again.
    raised_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "blinded"], name="flag_once")]
        indexes = [models.Index(fields=["study", "blinded", "status", "level", "raised_at"], name="flag_summary")]

    def is_new(self, since: datetime) -> bool:
        return bool(self.level) and self.status == Status.OPEN and self.raised_at > since

    @property
    def verdict(self) -> tuple[str, str]:
        if not self.level:
            return "good", "Cleared"
        return self.level, "Investigate" if self.level == RED else "Watch"


class Step(models.Model):
    """One entry in a finding's history. Steps are only appended."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    #: None where the portal itself raised or cleared the flag.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    #: Its one audience, or None for both.
    blinded = models.BooleanField(null=True)
    summary = models.TextField()
    note = models.TextField(blank=True)


class Look(models.Model):
    """When a user last looked at the portfolio, which has no `study_id`, or at one study."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    study_id = models.BigIntegerField(default=0)
    at = models.DateTimeField()
    #: The end of the sitting before this one.
    before = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "study_id"], name="look_once")]


class Subscription(models.Model):
    """A user's wish for the weekly digest."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="+")
    covered_until = models.DateTimeField(default=timezone.now)
