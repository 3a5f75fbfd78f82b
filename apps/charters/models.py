from django.db import models

from apps.records.models import Record, keyed_by


class Event(models.TextChoices):
    PROTOCOL = "protocol_received", "Protocol received"
    START = "charter_start_agreed", "Charter start agreed"
    SENT = "charter_sent", "Draft sent to sponsor"
    RETURNED = "charter_returned", "Draft returned to CRO"
    SIGNED = "charter_signed", "Charter signed"
    FIRST_PATIENT = "first_patient_in", "First patient in"
    FIRST_READ = "first_read", "First read"
    LOG_REVIEWED = "amendment_log_reviewed", "Amendment log reviewed"
    LOCK = "database_lock", "Database lock"
    CANCELLED = "cancelled", "Cancelled"


class Milestone(Record):
    event = models.CharField(max_length=30, choices=Event)
    version = models.CharField(
        max_length=20, blank=True, help_text="Of the charter: 0.1, 0.2… for drafts. A signature with none is of 1.0."
    )
    date = models.DateField()
    note = models.TextField(blank=True, help_text="Blinded users see it.")

    class Meta:
        constraints = keyed_by("event", "version")
