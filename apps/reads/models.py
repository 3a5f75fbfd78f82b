from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.reads.presets import PRESETS
from apps.records.models import ListField, Record, keyed_by


def preset_choices() -> dict[str, str]:
    return {key: preset.title for key, preset in PRESETS.items()}


class Scale(models.TextChoices):
    NOMINAL = "nominal", "Nominal"
    ORDINAL = "ordinal", "Ordinal"
    CONTINUOUS = "continuous", "Continuous"


class Role(models.TextChoices):
    PRIMARY = "primary", "Primary"
    SITE = "site", "Site"
    ADJUDICATOR = "adjudicator", "Adjudicator"


class Endpoint(Record):
    key = models.CharField(max_length=100, help_text="Its name in the reads' endpoint column, such as RECIST.")
    preset = models.CharField(
        max_length=30,
        choices=preset_choices,
        blank=True,
        help_text="Standard criteria, which set the scale and levels.",
    )
    scale = models.CharField(max_length=20, choices=Scale, blank=True, help_text="Without a preset: what a read is.")
    levels = ListField(blank=True, help_text="The categories in their order, such as: CR, PR, SD, PD")
    off_scale = ListField(blank=True, help_text="Categories with no place in that order, such as: NE")
    weights = models.CharField(
        max_length=20,
        choices={"quadratic": "Quadratic", "linear": "Linear"},
        default="quadratic",
        help_text="For weighted kappa on an ordinal scale.",
    )
    tolerance_pct = models.FloatField(
        "tolerance (%)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(200)],
        help_text="On a continuous scale, reads are discordant if they differ by more than this share of their mean.",
    )

    class Meta:
        constraints = keyed_by("key")


class Read(Record):
    subject = models.CharField(max_length=100)
    visit = models.CharField(max_length=100, blank=True, help_text="The timepoint. Case and spacing don't matter.")
    image = models.CharField(max_length=50, blank=True)
    lesion = models.CharField(max_length=50, blank=True)
    endpoint = models.CharField(max_length=100, help_text="The key of one of the study's endpoints.")
    reader = models.CharField(max_length=100)
    role = models.CharField(max_length=20, choices=Role, default=Role.PRIMARY.value)
    occasion = models.IntegerField(default=1, validators=[MinValueValidator(1)], help_text="2 is a re-read.")
    value = models.CharField(
        max_length=100, help_text="A level of the endpoint, or a number. Empty or NA is a missing read."
    )
    scan_date = models.DateField(null=True, blank=True)
    read_date = models.DateField(null=True, blank=True)
    accepted = models.BooleanField(null=True, blank=True)

    class Meta:
        constraints = keyed_by("subject", "visit", "image", "lesion", "endpoint", "reader", "role", "occasion")
