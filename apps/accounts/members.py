"""Accounts and their roles."""

import secrets

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F

from apps.accounts import audit
from apps.accounts.models import Invitation, Organization, Role, User
from apps.accounts.permissions import administered_by


@transaction.atomic
def add_user(
    *, actor: User | None, email: str, organization: Organization | None, password: str | None = None, **fields: object
) -> User:
    user = User(email=email.strip().lower(), organization=organization, **fields)
    user.set_password(password)
    user.full_clean()
    user.save(force_insert=True)
    what = f"service account {user.name}" if user.is_service else user.email
    audit.record(actor, "member.added", f"Added {what} as {user.role}", organization=organization)
    return user


def add_service_account(*, actor: User, name: str, role: str, all_studies: bool) -> User:
    if role == Role.ADMIN:
        raise ValidationError("A service account is a viewer or an editor.")
    return add_user(
        actor=actor,
        email=f"{secrets.token_hex(8)}@service.invalid",
        organization=administered_by(actor),
        name=name,
        role=role,
        all_studies=all_studies,
        is_service=True,
    )


@transaction.atomic
def change_member(*, actor: User, member: User, role: str, all_studies: bool, is_active: bool) -> None:
    organization = administered_by(actor)
    if member.organization != organization:
        raise PermissionDenied("That account belongs to another organization.")
    if member.is_service and role == Role.ADMIN:
        raise ValidationError("A service account is a viewer or an editor.")
    if member.is_site_admin and not is_active and not actor.is_site_admin:
        raise ValidationError("Only a site administrator can remove a site administrator.")
    Organization.objects.select_for_update().get(pk=organization.pk)  # two admins must not demote each other at once
    all_studies = all_studies or role == Role.ADMIN
    changes = {"role": role, "all_studies": all_studies, "is_active": is_active}
    if not User.objects.filter(pk=member.pk).exclude(**changes).update(**changes):
        return
    if not organization.members.filter(role=Role.ADMIN, is_active=True).exists():
        raise ValidationError("An organization needs an admin. Make someone else one first.")
    if not is_active:
        member.tokens.all().delete()
        User.objects.filter(pk=member.pk).update(removals=F("removals") + 1)
        Invitation.objects.filter(invited_by=member).delete()
    elif role != Role.ADMIN:
        Invitation.objects.filter(invited_by=member, organization=organization).delete()
    reach = "all studies" if all_studies else "listed studies"
    summary = f"Made {member} {role} on {reach}" if is_active else f"Removed {member}"
    audit.record(actor, "member.changed" if is_active else "member.removed", summary, organization=organization)


def with_email(email: str) -> User:
    if user := User.objects.filter(email=email.strip().lower(), is_active=True).first():
        return user
    raise ValidationError(f"No active account has the e-mail address {email}.")
