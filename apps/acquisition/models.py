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


class Quality(models.TextChoices):
    PASS = "pass", "Pass"
    SUBOPTIMAL = "suboptimal", "Suboptimal"
    NON_EVALUABLE = "non-evaluable", "Non-evaluable"


class Cause(models.TextChoices):
    METHOD = "method", "Inadequate method"
    SITE = "site", "Site non-compliance"
    OTHER = "other", "Other cause"


class Exam(Record):
    subject = models.CharField(max_length=100)
    visit = models.CharField(max_length=100, help_text="The timepoint. Case and spacing don't matter.")
    modality = models.CharField(max_length=50, help_text="Such as CT, MRI or PET.")
    site = models.CharField(max_length=100, blank=True, help_text="Leave it empty to use the subject's site.")
    scan_date = models.DateField(null=True, blank=True)
    received_date = models.DateField(null=True, blank=True, help_text="When the images reached the CRO.")
    qc_date = models.DateField("QC date", null=True, blank=True, help_text="When their quality was checked.")
    read_date = models.DateField(null=True, blank=True)
    quality = models.CharField(
        max_length=20, choices=Quality, blank=True, help_text="Leave it empty until the exam has been checked."
    )
    cause = models.CharField(
        max_length=20,
        choices=Cause,
        blank=True,
        help_text="Why it didn't pass: the guidelines' method was inadequate, or the site didn't follow it.",
    )

    class Meta:
        constraints = keyed_by("subject", "visit", "modality")
