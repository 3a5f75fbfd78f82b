"""Organizations and partnerships, which the site administrator keeps."""

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Organization, User
from apps.accounts.permissions import administered_by, require_site_admin


@transaction.atomic
def add_organization(*, actor: User | None, name: str, kind: str, share_benchmarks: bool = False) -> Organization:
    require_site_admin(actor)
    organization = Organization(name=name.strip(), kind=kind, share_benchmarks=share_benchmarks)
    organization.full_clean()
    organization.save()
    summary = f"Added {organization} as a {organization.get_kind_display()}"
    audit.record(actor, "organization.added", summary, organization=organization)
    return organization


@transaction.atomic
def set_partnership(*, actor: User | None, first: Organization, second: Organization, partners: bool = True) -> None:
    """Ending a partnership stops new studies between the two; the ones they have stay shared."""
    require_site_admin(actor)
    if first.kind == second.kind:
        raise ValidationError("A partnership joins one sponsor and one CRO.")
    if first.partners.contains(second) == partners:
        return
    (first.partners.add if partners else first.partners.remove)(second)
    action, verb = ("partnership.added", "Began") if partners else ("partnership.ended", "Ended")
    for own, other in ((first, second), (second, first)):
        audit.record(actor, action, f"{verb} the partnership of {own} with {other}", organization=own)


@transaction.atomic
def require_second_factor(*, actor: User, required: bool) -> None:
    organization = administered_by(actor)
    if (
        Organization.objects.filter(pk=organization.pk)
        .exclude(requires_second_factor=required)
        .update(requires_second_factor=required)
    ):
        summary = f"Made two-factor sign-in {'required' if required else 'optional'}"
        audit.record(actor, "factor.policy", summary, organization=organization)


def named(name: str) -> Organization:
    if organization := Organization.objects.filter(name__iexact=name.strip()).first():
        return organization
    raise ValidationError(f"No organization is named “{name}”.")
