"""Taking a cut, finding one, and signing it."""

import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.accounts import audit
from apps.findings import reading
from apps.findings.actions import require_voice
from apps.findings.sharing import require_shareable
from apps.metrics import runs
from apps.metrics.models import Run
from apps.records.models import Term
from apps.reports import hashing
from apps.reports.models import Cut, Meaning, Signature
from apps.studies.access import Access
from apps.studies.details import DETAILS
from apps.studies.models import Study

ALTERED = "The cut's content no longer matches its hash. Tell your site administrator, who can run `verify`."


def cuts_in(access: Access) -> QuerySet[Cut]:
    return Cut.objects.filter(study=access.study).select_related("created_by").defer("findings")


def cut_of(access: Access, cut_id: int) -> Cut:
    return get_object_or_404(cuts_in(access), pk=cut_id)


def details_of(study: Study) -> dict[str, str]:
    return {name: str(getattr(study, name)) for name in (*DETAILS, "sponsor", "cro")}


def record(access: Access, action: str, summary: str) -> None:
    audit.record(access.user, action, summary, organization=access.user.organization, study_id=access.study.pk)


def take(*, access: Access, name: str) -> Cut:
    """Hashing a large study takes seconds, so it holds no lock, and the commit checks that nothing has moved."""
    access.require_editor()
    name = " ".join(name.split())
    require_shareable(access, name, "name")
    study = Study.objects.select_related("sponsor", "cro").get(pk=access.study.pk)
    current = Run.objects.filter(study=study, is_current=True).order_by("id")
    run_ids = list(current.values_list("pk", flat=True))
    _require_settled(study)
    cut = Cut(
        study=study,
        name=name,
        created_by=access.user,
        version=study.version,
        newest_term=Term.objects.filter(study=study).aggregate(newest=Max("pk", default=0))["newest"],
        day=timezone.localdate(),
        run_ids=run_ids,
        details=details_of(study),
        findings={
            audience: reading.with_last_notes(reading.flags_in(Access(access.user, study, unblinded)))
            for audience, unblinded in (("blinded", False), ("unblinded", True))
        },
        salt=secrets.token_hex(16),
    )
    cut.full_clean(exclude=["sha256", "run_ids"])
    cut.sha256 = hashing.of_cut(cut)
    with transaction.atomic():
        locked = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        if locked.version != cut.version or list(current.select_for_update().values_list("pk", flat=True)) != run_ids:
            raise ValidationError("The study changed just now. Check its results, then take the cut again.")
        cut.validate_constraints()
        current.filter(is_pinned=False).update(is_pinned=True)
        cut.save(force_insert=True)
        record(access, "cut.taken", f"Took the data cut “{cut}” of {study}, SHA-256 {cut.sha256}")
    return cut


def _require_settled(study: Study) -> None:
    if not study.version:
        raise ValidationError("The study has no data to freeze yet.")
    status = runs.state(study).status
    if status == runs.COMPUTING:
        raise ValidationError("The results are still computing. Take the cut when they are current.")
    if status == runs.FAILED:
        raise ValidationError("The latest computation failed, so the results don't match the data.")


def sign(*, access: Access, cut: Cut, meaning: str) -> Signature:
    """The caller has just checked the signer's password."""
    require_voice(access)
    user = access.user
    if hashing.of_cut(cut) != cut.sha256:
        raise ValidationError(ALTERED)
    with transaction.atomic():
        signer = {
            "name": f"{user.name} ({user.email})" if user.name else user.email,
            "organization": str(user.organization),
            "blinded": not access.unblinded,
            "sha256": cut.sha256,
        }
        signature, is_new = Signature.objects.get_or_create(cut=cut, user=user, meaning=meaning, defaults=signer)
        if not is_new:
            raise ValidationError({"meaning": "You have already signed this cut with that meaning."})
        record(access, "cut.signed", f"Signed the data cut “{cut}”: “{Meaning(meaning).label}”, SHA-256 {cut.sha256}")
    return signature
