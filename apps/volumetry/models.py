from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.records.models import ListField, Record, keyed_by

HIPPOCAMPUS = "hippocampus"


class Volume(Record):
    subject = models.CharField(max_length=100)
    visit = models.CharField(max_length=100, blank=True, help_text="The timepoint. Case and spacing don't matter.")
    # Text, because it is part of the key and may be absent.
    field_strength = models.CharField(max_length=20, blank=True, help_text="In tesla, such as 1.5 or 3.")
    scanner = models.CharField(
        max_length=100, blank=True, help_text="Tells two scanners of one field strength apart, for travelling subjects."
    )
    repeat = models.IntegerField(
        default=1, validators=[MinValueValidator(1)], help_text="2 is the second scan of one visit on one scanner."
    )
    method = models.CharField(max_length=100, help_text="What segmented the scan, such as FreeSurfer 7.4.")
    structure = models.CharField(max_length=100, default=HIPPOCAMPUS)
    side = models.CharField(
        max_length=5,
        choices={"left": "Left", "right": "Right", "total": "Total"},
        help_text="Total is both sides together, or a structure that has no sides.",
    )
    volume = models.FloatField(null=True, blank=True, help_text="Required, unless the scan failed.")
    unit = models.CharField(
        max_length=3,
        choices={"mm3": "mm³", "cm3": "cm³", "ml": "ml"},
        default="mm3",
        help_text="Of the volume and the ICV. Both are stored in mm³.",
    )
    icv = models.FloatField("ICV", null=True, blank=True, help_text="Intracranial volume, in the same unit.")
    vendor = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=100, blank=True, help_text="The scanner's model.")
    site = models.CharField(max_length=100, blank=True, help_text="If empty, the subject's site stands in.")
    scan_date = models.DateField(null=True, blank=True)
    qc = models.CharField("QC", max_length=4, choices={"pass": "Pass", "fail": "Fail"}, default="pass")
    qc_reason = models.CharField("QC reason", max_length=200, blank=True, help_text="Why the scan failed.")

    class Meta:
        constraints = keyed_by("subject", "visit", "field_strength", "scanner", "repeat", "method", "structure", "side")


class VolumetrySetting(Record):
    method = models.CharField(
        max_length=100, blank=True, help_text="Leave it empty for every method that has no settings of its own."
    )
    structures = ListField(blank=True, help_text="Those to analyse, separated by commas. If empty: the hippocampus.")
    margin_pct = models.FloatField(
        "equivalence margin (%)",
        default=5.0,
        validators=[MinValueValidator(0.01), MaxValueValidator(50)],
        help_text="Two scans are equivalent on average if their means differ by less than this.",
    )
    control = models.CharField("control diagnosis", max_length=50, default="CN")
    target = models.CharField(
        "target diagnosis", max_length=50, default="MCI", help_text="The subjects whom a trial would enrol."
    )
    outcome_month = models.FloatField(
        default=24.0,
        validators=[MinValueValidator(1), MaxValueValidator(120)],
        help_text="Effect sizes are of the change from month 0 to this month.",
    )
    noise_pct = models.FloatField(
        "noise (%)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(25)],
        help_text="The SD behind the effect size's bands. If empty: that of the target subjects' repeat scans.",
    )

    class Meta:
        constraints = keyed_by("method")
