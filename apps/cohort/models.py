from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.records.models import Record, keyed_by

LAST_MONTH = 600


def _month(help_text: str) -> models.FloatField:
    limits = [MinValueValidator(0), MaxValueValidator(LAST_MONTH)]
    return models.FloatField(null=True, blank=True, validators=limits, help_text=help_text)


class Subject(Record):
    subject = models.CharField(max_length=100)
    site = models.CharField(max_length=100, blank=True, help_text="It stands in where a scan or an exam names none.")
    diagnosis = models.CharField(max_length=50, blank=True, help_text="At baseline, such as CN, MCI or AD.")
    age = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(125)],
        help_text="At baseline, in years.",
    )
    sex = models.CharField(max_length=1, blank=True, choices={"F": "Female", "M": "Male", "U": "Unknown"})
    apoe = models.CharField(
        "APOE",
        max_length=20,
        blank=True,
        help_text="The genotype, such as 3/4; the number of ε4 alleles; or carrier or non-carrier.",
    )
    conversion_month = _month("Months from baseline to conversion to dementia. Empty if the subject didn't convert.")
    followup_month = _month("Months from baseline to the last assessment.")

    class Meta:
        constraints = keyed_by("subject")


class Outcome(Record):
    subject = models.CharField(max_length=100)
    measure = models.CharField(max_length=50, help_text="The scale, such as MMSE, ADAS13 or CDR-SB.")
    month = models.FloatField(
        validators=[MinValueValidator(-LAST_MONTH), MaxValueValidator(LAST_MONTH)],
        help_text="Months from baseline, which is 0.",
    )
    value = models.FloatField(help_text="Empty or NA is a missing outcome.")

    class Meta:
        constraints = keyed_by("subject", "measure", "month")
