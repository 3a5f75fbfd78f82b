"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Token, User, unexpired


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def accounts_of(actor: User) -> QuerySet[User]:
    """Whom the actor may create tokens for: themself and, as an admin, the organization's service accounts."""
    allowed = Q(pk=actor.pk)
    if actor.is_admin:
        allowed |= Q(organization=actor.organization_id, is_service=True, is_active=True)
    return User.objects.filter(allowed)


@transaction.atomic
def add_token(
    *,
    actor: User | None,
    user: User,
    name: str,
    study_id: int | None = None,
    read_only: bool = False,
    days: int | None = None,
) -> str:
    if actor is not None and not accounts_of(actor).contains(user):
        raise PermissionDenied("You can't create a token for another person. Use a service account.")
    secret = f"mp_{secrets.token_hex(32)}"
    expires_at = timezone.now() + timedelta(days) if days else None
    Token.objects.create(
        digest=digest(secret),
        user=user,
        created_by=actor,
        name=name,
        study_id=study_id,
        read_only=read_only,
        expires_at=expires_at,
    )
    audit.record(actor, "token.added", f"Created token “{name}” for {user}", organization=user.organization)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    if not accounts_of(actor).contains(token.user):
        raise PermissionDenied("That token belongs to another person.")
    summary = f"Revoked token “{token.name}” of {token.user}"
    audit.record(actor, "token.revoked", summary, organization=token.user.organization)
    token.delete()


def authenticate(secret: str) -> User | None:
    """The token's account, carrying the token's limits."""
    tokens = Token.objects.select_related("user__organization").filter(unexpired(), user__is_active=True)
    token = tokens.filter(digest=digest(secret)).first()
    if token is None:
        return None
    token.user.token = token
    return token.user
