from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.studies.models import Study


class SourceFile(models.Model):
    """An uploaded file, as it came."""

    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    content = models.BinaryField()


class Batch(models.Model):
    """One write to one dataset: who, when, why and from which file."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    version = models.IntegerField()
    dataset = models.CharField(max_length=50)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    source = models.CharField(max_length=100, blank=True)
    file = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="+")
    added = models.IntegerField()
    changed = models.IntegerField()
    withdrawn = models.IntegerField()
    #: The version of the batch that this one takes back.
    undoes = models.IntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="batch_version")]


class Term(models.Model):
    """A study's one spelling of a visit, reader or other label, and for a reader the code shown in its place."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=20)
    text = models.CharField(max_length=100)
    code = models.CharField(max_length=20, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "text"], name="term_once")]


class Record(models.Model):
    """A row of a dataset. Rows are only appended: a correction or a withdrawal is a newer row with the same key."""

    # A foreign key constraint would be checked once per row of a bulk load, and studies are never deleted.
    study = models.ForeignKey(Study, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    batch = models.IntegerField()  # the `version` of the batch that wrote the row
    withdrawn = models.BooleanField()

    class Meta:
        abstract = True


def keyed_by(*columns: str) -> list[models.BaseConstraint]:
    """A record's `Meta.constraints`: its natural key, which is also its only index."""
    return [models.UniqueConstraint(fields=["study", *columns, "batch"], name="%(app_label)s_%(class)s_key")]


class ListField(models.TextField):
    """A short list of labels, kept as JSON text so that rows compare as plain values."""
