from django.db import models

from apps.accounts.models import User
from apps.studies.models import Study


class Receipt(models.Model):
    """The answer to a write, kept so that the same request is recognised if it comes again."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    #: The sender's Idempotency-Key, or "".
    key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64)
    answer = models.JSONField()

    class Meta:
        # Without a key, the digest tells requests apart.
        constraints = [models.UniqueConstraint(fields=["study", "user", "key", "digest"], name="receipt_once")]
