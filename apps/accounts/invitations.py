"""Single-use links that create accounts."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from apps.accounts import audit, members, organizations
from apps.accounts.models import Invitation, Organization, Role, User, unexpired
from apps.accounts.permissions import administered_by
from apps.accounts.tokens import digest

LIFETIME = timedelta(days=7)

#: Sent with `invitation` and `user`, inside the transaction that creates the account.
accepted = Signal()


@transaction.atomic
def invite(
    *,
    actor: User,
    organization: Organization,
    email: str,
    role: str,
    all_studies: bool = True,
    study_ids: Iterable[int] = (),
) -> str:
    """Return the link's path. A site administrator may only give an empty organization its first admin."""
    founding = actor.is_site_admin and role == Role.ADMIN and not organization.members.exists()
    if not founding and administered_by(actor) != organization:
        raise PermissionDenied("That organization is in use. Its own admins invite its members.")
    email = email.strip().lower()
    if organization.members.filter(email=email).exists():
        raise ValidationError(f"{email} already has an account in {organization}.")
    Invitation.objects.filter(organization=organization, email=email).delete()
    audit.record(actor, "invitation.added", f"Invited {email} as {role}", organization=organization)
    return _link(
        email=email,
        organization=organization,
        role=role,
        all_studies=all_studies or role == Role.ADMIN,
        study_ids=list(study_ids),
        invited_by=actor,
    )


@transaction.atomic
def setup_path() -> str | None:
    """A new link that creates the site administrator, or None if there is one."""
    Invitation.objects.filter(organization=None).delete()
    return None if User.objects.filter(is_site_admin=True, is_active=True).exists() else _link(role=Role.ADMIN)


def _link(**fields: object) -> str:
    secret = secrets.token_urlsafe(32)
    Invitation.objects.create(digest=digest(secret), expires_at=timezone.now() + LIFETIME, **fields)
    return reverse("join", args=[secret])


def find(secret: str) -> Invitation | None:
    invitations = Invitation.objects.select_related("organization", "invited_by")
    invitation = invitations.filter(unexpired(), digest=digest(secret)).first()
    if invitation and invitation.organization and invitation.invited_by:
        from_outside = invitation.invited_by.organization != invitation.organization
        if from_outside and invitation.organization.members.exists():
            return None  # the site administrator's spare link must not open an organization that is now in use
    return invitation


@transaction.atomic
def revoke(*, actor: User, invitation: Invitation) -> None:
    if administered_by(actor) != invitation.organization:
        raise PermissionDenied("That invitation belongs to another organization.")
    summary = f"Revoked the invitation of {invitation.email}"
    audit.record(actor, "invitation.revoked", summary, organization=invitation.organization)
    invitation.delete()


@transaction.atomic
def accept(
    *, invitation: Invitation, name: str, password: str, email: str = "", organization: str = "", kind: str = ""
) -> User:
    """Create the account. Only the setup link takes an address, and an organization to found."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise ValidationError("This link has been used.")
    is_setup = invitation.organization is None
    email = email if is_setup else invitation.email
    if User.objects.filter(email=email.strip().lower()).exists():
        raise ValidationError("An account already has this e-mail address. Sign in with it instead.")
    home = invitation.organization
    if is_setup and organization:
        home = organizations.add_organization(actor=None, name=organization, kind=kind)
    user = members.add_user(
        actor=invitation.invited_by,
        email=email,
        organization=home,
        password=password,
        name=name,
        role=invitation.role,
        all_studies=invitation.all_studies,
        is_site_admin=is_setup,
    )
    accepted.send(Invitation, invitation=invitation, user=user)
    return user
