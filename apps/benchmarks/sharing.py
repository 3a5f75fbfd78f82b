"""An organization's choice to count among others' peers."""

from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Organization, User
from apps.accounts.permissions import administered_by

ACTIONS = {True: "benchmarks.joined", False: "benchmarks.left"}


@transaction.atomic
def set_sharing(*, actor: User, share: bool) -> None:
    organization = administered_by(actor)
    if Organization.objects.filter(pk=organization.pk, share_benchmarks=not share).update(share_benchmarks=share):
        summary = f"Opted {organization} {'in to' if share else 'out of'} anonymous peer benchmarks"
        audit.record(actor, ACTIONS[share], summary, organization=organization)
    organization.share_benchmarks = share
