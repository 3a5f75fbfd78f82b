"""Giving and taking access: study lists, unblinding, and opening a study."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts import audit, members
from apps.accounts.models import Invitation, User
from apps.accounts.permissions import administered_by
from apps.studies.access import Access, visible_studies
from apps.studies.models import Listing, Study, Unblinding


@transaction.atomic
def list_studies(*, actor: User, member: User, studies: Iterable[Study]) -> None:
    organization = administered_by(actor)
    if member.organization != organization:
        raise PermissionDenied("That account belongs to another organization.")
    wanted = set(visible_studies(actor).filter(pk__in=[study.pk for study in studies]))
    held = {listing.study for listing in Listing.objects.filter(user=member).select_related("study")}
    Listing.objects.filter(user=member, study__in=held - wanted).delete()
    Listing.objects.bulk_create(Listing(user=member, study=study) for study in wanted - held)
    for study in wanted ^ held:
        summary = f"Gave {member} access to {study}" if study in wanted else f"Took {study} off the list of {member}"
        audit.record(actor, "access.changed", summary, organization=organization, study_id=study.pk)


@transaction.atomic
def change_access(*, actor: User, member: User, studies: Iterable[Study], **standing: Any) -> None:
    """Set a member's role and reach. An unblinding ends with the access, so that giving that back can't revive it."""
    list_studies(actor=actor, member=member, studies=studies)
    members.change_member(actor=actor, member=member, **standing)
    member.refresh_from_db()
    for grant in Unblinding.objects.filter(user=member).exclude(study__in=visible_studies(member)):
        grant.delete()
        summary = f"Ended the unblinding of {member} on {grant.study}: they lost access to it"
        audit.record(actor, "person.blinded", summary, organization=actor.organization, study_id=grant.study_id)


def list_invited_studies(invitation: Invitation, user: User, **kwargs: Any) -> None:
    if invitation.invited_by and invitation.study_ids:
        list_studies(
            actor=invitation.invited_by, member=user, studies=Study.objects.filter(pk__in=invitation.study_ids)
        )


def people_of(study: Study) -> QuerySet[User]:
    """Everyone who can see the study, with `granted` set where they were unblinded by name."""
    mine = {"study": study, "user": OuterRef("pk")}
    return (
        User.objects.filter(organization__in=[study.sponsor_id, study.cro_id], is_active=True)
        .filter(Q(all_studies=True) | Exists(Listing.objects.filter(**mine)))
        .annotate(granted=Exists(Unblinding.objects.filter(**mine)))
        .select_related("organization")
        .order_by("organization__name", "name", "email")
    )


@transaction.atomic
def set_unblinded(*, access: Access, person: User, unblinded: bool, reason: str) -> None:
    _require_unblinder(access, reason)
    if not people_of(access.study).contains(person):
        raise ValidationError("That person has no access to this study.")
    if unblinded:
        Unblinding.objects.get_or_create(study=access.study, user=person)
        _record(access, "person.unblinded", f"Unblinded {person} on {access.study}: {reason}")
    else:
        Unblinding.objects.filter(study=access.study, user=person).delete()
        _record(access, "person.blinded", f"Ended the unblinding of {person} on {access.study}: {reason}")


@transaction.atomic
def set_open(*, access: Access, is_open: bool, reason: str) -> None:
    _require_unblinder(access, reason)
    Study.objects.filter(pk=access.study.pk).update(is_open=is_open)
    action, verb = ("study.opened", "Opened") if is_open else ("study.closed", "Restored blinding on")
    _record(access, action, f"{verb} {access.study}: {reason}")


def _require_unblinder(access: Access, reason: str) -> None:
    access.require_unblinder()
    if not reason.strip():
        raise ValidationError({"reason": "Give a reason, for the audit trail."})


def _record(access: Access, action: str, summary: str) -> None:
    audit.record(access.user, action, summary, organization=access.user.organization, study_id=access.study.pk)
