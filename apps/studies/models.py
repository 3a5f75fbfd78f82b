from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Organization, User, random_id


class Study(models.Model):
    """Reach studies through `apps.studies.access`, never through this model's manager."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    code = models.CharField(max_length=50, help_text="The protocol number, or your own short name for the study.")
    title = models.CharField(max_length=300)
    sponsor = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    cro = models.ForeignKey(Organization, models.PROTECT, related_name="+", verbose_name="CRO")
    manager = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    phase = models.CharField(max_length=20, blank=True, help_text="Such as 2, 3 or 1/2.")
    therapeutic_area = models.CharField(max_length=100, blank=True, help_text="Such as Oncology.")
    indication = models.CharField(max_length=100, blank=True)
    is_open = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    #: The newest batch, and the newest of each dataset. Both move only under the study's row lock.
    version = models.IntegerField(default=0)
    dataset_versions = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["code", "id"]
        constraints = [
            models.UniqueConstraint(
                Lower("code"),
                "manager",
                name="study_code",
                violation_error_message="Your organization already manages a study with this code.",
            ),
            models.CheckConstraint(
                condition=Q(manager=F("sponsor")) | Q(manager=F("cro")), name="study_manager_is_a_party"
            ),
        ]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])


class Grant(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint("user", "study", name="%(class)s_once")]


class Listing(Grant):
    """A study on the list of an account that doesn't have all of its organization's."""


class Unblinding(Grant):
    """An otherwise blinded account sees this study's subjects, reads and readers."""
