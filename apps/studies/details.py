"""Creating a study and changing what describes it."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Kind, Organization, User
from apps.studies.access import Access, open_study
from apps.studies.models import Listing, Study

DETAILS = ("code", "title", "phase", "therapeutic_area", "indication")


def creator_organization(actor: User) -> Organization:
    if actor.organization is None or not actor.may_write or (actor.token and actor.token.study_id):
        raise PermissionDenied("Only editors and admins can create a study, and not with a limited token.")
    return actor.organization


@transaction.atomic
def create_study(*, actor: User, partner: str, **details: str) -> Access:
    """Create a study between the actor's organization, which manages it, and the partner of that name."""
    own = creator_organization(actor)
    other = own.partners.filter(name__iexact=partner.strip()).first()
    if other is None:
        known = ", ".join(own.partners.values_list("name", flat=True)) or "none yet"
        message = f"“{partner}” is not a partner of {own}. Its partners: {known}. A site administrator adds them."
        raise ValidationError({own.other_kind.value: message})
    sponsor, cro = (other, own) if own.kind == Kind.CRO else (own, other)
    Organization.objects.select_for_update().get(pk=own.pk)  # so that two requests can't both find the code free
    study = Study(sponsor=sponsor, cro=cro, manager=own, **details)
    study.full_clean()
    study.save(force_insert=True)
    if not actor.all_studies:
        Listing.objects.create(user=actor, study=study)
    audit.record(actor, "study.added", f"Created study {study} with {other}", organization=own, study_id=study.pk)
    return open_study(actor, study.pk)


@transaction.atomic
def change_study(*, access: Access, **details: str) -> None:
    access.require_editor()
    study = access.study
    changed = {name: details[name] for name in DETAILS if name in details and details[name] != getattr(study, name)}
    if not changed:
        return
    before = {name: f" from “{old}”" if (old := getattr(study, name)) else "" for name in changed}
    words = (f"{name.replace('_', ' ')}{before[name]} to “{new}”" for name, new in changed.items())
    summary = f"Changed {study}: {'; '.join(words)}"
    for name, value in changed.items():
        setattr(study, name, value)
    study.full_clean()
    study.save(update_fields=changed)
    audit.record(access.user, "study.changed", summary, organization=access.user.organization, study_id=study.pk)
