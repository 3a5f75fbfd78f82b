from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User, random_id
from apps.studies.models import Study


class Cut(models.Model):
    """A study's data, settings, results and findings, frozen under a name. It is never changed."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    #: The newest batch in it.
    version = models.IntegerField()
    #: The id of the newest label, such as a reader's name, that those batches brought.
    newest_term = models.BigIntegerField()
    day = models.DateField()
    run_ids = models.JSONField()
    #: The study's code, title and parties, which may be edited later.
    details = models.JSONField()
    #: Report rows for the "blinded" and for the "unblinded".
    findings = models.JSONField()
    #: Never shown, so that a blinded user can't test guesses at the data against the hash.
    salt = models.CharField(max_length=32)
    sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["-created_at", "id"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), "study", name="cut_name", violation_error_message="The study has a cut of that name."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cut", args=[self.study_id, self.pk])

    @property
    def runs(self) -> Q:
        """The presenter's condition for its results."""
        return Q(run__in=self.run_ids)


class Meaning(models.TextChoices):
    AUTHORED = "authored", "I prepared this cut and am responsible for it"
    REVIEWED = "reviewed", "I have reviewed this cut"
    APPROVED = "approved", "I approve this cut"


class Signature(models.Model):
    """It copies the signer's name and organization, since an account's may change."""

    cut = models.ForeignKey(Cut, models.PROTECT, related_name="signatures")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.TextField()
    organization = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    meaning = models.CharField(max_length=10, choices=Meaning)
    #: Whether the signer could see only the blinded view of what they signed.
    blinded = models.BooleanField()
    sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["cut", "user", "meaning"], name="signed_once")]


class Outcome(models.TextChoices):
    WAITING = "waiting", "Recomputing"
    SAME = "same", "Same numbers"
    DIFFERENT = "different", "Different numbers"
    ALTERED = "altered", "Content altered"
    FAILED = "failed", "Failed"


class Recomputation(models.Model):
    """One check that a cut's data still gives its numbers."""

    cut = models.ForeignKey(Cut, models.PROTECT, related_name="recomputations")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    #: The titles of the analyses whose numbers differ.
    differing = models.JSONField(default=list)
    #: Whether the portal's code for any of them has changed since the cut.
    upgraded = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]


class Seal(models.Model):
    """The digest of one row of the trail, chained to all the seals before it."""

    kind = models.CharField(max_length=50)
    row_id = models.BigIntegerField()
    digest = models.CharField(max_length=64)
    link = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "row_id"], name="sealed_once")]
