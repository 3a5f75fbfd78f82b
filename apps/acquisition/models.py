from django.db import models

from apps.records.models import Record, keyed_by


class Modality(Record):
    modality = models.CharField(max_length=50, help_text="Such as CT, MRI or PET.")

    class Meta:
        constraints = keyed_by("modality")


class Amendment(Record):
    class Kind(models.TextChoices):
        AMENDMENT = "amendment", "Amendment"
        DEVIATION = "deviation", "Issued deviation"

    modality = models.CharField(max_length=50, help_text="Such as CT, MRI or PET.")
    reference = models.CharField(max_length=50, help_text="The guideline's new version, or the deviation's number.")
    date = models.DateField()
    technical = models.BooleanField(help_text="Whether it changes how images are acquired. Only those are counted.")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.AMENDMENT.value)
    cause = models.CharField(max_length=200, blank=True)
    summary = models.TextField(blank=True, help_text="Blinded users see it, so name no subject or reader.")

    class Meta:
        constraints = keyed_by("modality", "reference")
