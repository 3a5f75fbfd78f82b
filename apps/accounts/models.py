from __future__ import annotations

import secrets

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone


def random_id() -> int:
    """An id for URLs. A sequence would tell one tenant how much the others store."""
    return 10**12 + secrets.randbelow(9 * 10**12)


class Kind(models.TextChoices):
    SPONSOR = "sponsor", "Sponsor"
    CRO = "cro", "CRO"


class Role(models.TextChoices):
    VIEWER = "viewer", "Viewer"
    EDITOR = "editor", "Editor"
    ADMIN = "admin", "Admin"


class Organization(models.Model):
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    share_benchmarks = models.BooleanField(default=False)
    requires_second_factor = models.BooleanField(default=False)
    partners = models.ManyToManyField("self", blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="organization_name", violation_error_message="An organization has that name."
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def other_kind(self) -> Kind:
        return Kind.SPONSOR if self.kind == Kind.CRO else Kind.CRO


class User(AbstractBaseUser):
    """A person, or a service account that only holds tokens."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    email = models.EmailField("e-mail", unique=True)
    name = models.CharField(max_length=100, blank=True)
    organization = models.ForeignKey(Organization, models.PROTECT, null=True, blank=True, related_name="members")
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    all_studies = models.BooleanField(default=True)
    is_active = models.BooleanField(default=True)
    is_service = models.BooleanField(default=False)
    is_site_admin = models.BooleanField(default=False)
    #: Raised on removal, so that the sessions of then stay ended if the account is ever restored.
    removals = models.IntegerField(default=0)

    objects = BaseUserManager["User"]()
    USERNAME_FIELD = "email"

    #: The token that this request came with, whose limits then apply.
    token: Token | None = None

    class Meta:
        ordering = ["name", "email"]

    def __str__(self) -> str:
        return self.name or self.email

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.removals}"

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN and self.organization_id is not None

    @property
    def may_write(self) -> bool:
        return self.role != Role.VIEWER and not (self.token and self.token.read_only)


class Invitation(models.Model):
    """A single-use link that creates an account. One with no organization creates the site administrator."""

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    digest = models.CharField(max_length=64, unique=True)
    email = models.EmailField(blank=True)
    organization = models.ForeignKey(Organization, models.PROTECT, null=True)
    role = models.CharField(max_length=10, choices=Role)
    all_studies = models.BooleanField(default=True)
    study_ids = models.JSONField(default=list)
    invited_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Token(models.Model):
    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    #: Who was shown the secret, or None for the command line.
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=100)
    study_id = models.BigIntegerField(null=True)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)


def unexpired() -> Q:
    return Q(expires_at=None) | Q(expires_at__gt=timezone.now())


class AuditEvent(models.Model):
    """Who did what to people, access or a study. Changes to data are recorded by their batches instead."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    organization = models.ForeignKey(Organization, models.PROTECT, null=True, related_name="+")
    study_id = models.BigIntegerField(null=True, db_index=True)
    action = models.CharField(max_length=50)
    summary = models.TextField()

    class Meta:
        ordering = ["-id"]
