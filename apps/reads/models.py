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
    weights = models.TextField(
        default="quadratic",
        help_text="For weighted kappa: quadratic, linear, or a matrix of credits such as: 1 .5 0; .5 1 .5; 0 .5 1",
    )
    tolerance_pct = models.FloatField(
        "tolerance (%)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(200)],
        help_text="On a continuous scale, reads are discordant if they differ by more than this share of their mean.",
    )
    response_levels = ListField(blank=True, help_text="For your own response criteria: which levels are a response.")
    progression_levels = ListField(blank=True, help_text="For your own response criteria: which are progression.")
    trigger = ListField(
        blank=True,
        help_text="What the charter sends to adjudication, one or more of: subject (any difference; the default), "
        "timepoint, image, lesion, progression, progression_date, best_response, response_date",
    )
    washout_days = models.IntegerField(
        "washout (days)",
        default=14,
        validators=[MinValueValidator(0), MaxValueValidator(3650)],
        help_text="A re-read sooner than this after the first read is left out.",
    )
    accepted_is_adjudication = models.BooleanField(
        "accepted flag records adjudication",
        default=False,
        help_text="Say yes only if the adjudicator sets the reads' accepted flag. Many transfers set it on one reader "
        "throughout.",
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


class Adjudication(Record):
    subject = models.CharField(max_length=100)
    visit = models.CharField(max_length=100, blank=True, help_text="Leave it empty for the whole subject.")
    image = models.CharField(max_length=50, blank=True)
    lesion = models.CharField(max_length=50, blank=True)
    endpoint = models.CharField(max_length=100, help_text="The key of one of the study's endpoints.")
    adjudicator = models.CharField(max_length=100)
    chosen = models.CharField(
        max_length=100, blank=True, help_text="The primary reader whose read stands. Leave it empty for neither."
    )
    date = models.DateField(null=True, blank=True)
    reason = models.CharField(max_length=2000, blank=True, help_text="The adjudicator's rationale.")

    class Meta:
        constraints = keyed_by("subject", "visit", "image", "lesion", "endpoint")


class ReaderSlot(Record):
    subject = models.CharField(max_length=100)
    slot = models.CharField(max_length=100, help_text="As the reads or adjudications name it, such as RADIOLOGIST 1.")
    reader = models.CharField(max_length=100, help_text="The person who filled that slot for this subject.")

    class Meta:
        constraints = keyed_by("subject", "slot")
