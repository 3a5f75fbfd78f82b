"""Findings and their history, as one user may see them."""

from datetime import datetime
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.findings.models import Flag, Status, Step
from apps.metrics.results import RED
from apps.studies.access import Access, unblinded_to, visible_studies
from apps.studies.models import Study

#: Still flagged, and not closed.
LIVE = Q(status__in=[Status.OPEN, Status.ACKNOWLEDGED]) & ~Q(level="")
#: Still flagged, and nobody has taken it up.
WAITING = Q(status=Status.OPEN) & ~Q(level="")


def flags_in(*accesses: Access) -> QuerySet[Flag]:
    unblinded = [access.study.pk for access in accesses if access.unblinded]
    blinded = [access.study.pk for access in accesses if not access.unblinded]
    return Flag.objects.filter(Q(blinded=False, study__in=unblinded) | Q(blinded=True, study__in=blinded))


def flags_across(user: User, studies: QuerySet[Study] | None = None) -> QuerySet[Flag]:
    """The flags of all the user's studies, or of a narrowed `visible_studies(user)`, without opening each study."""
    studies = (visible_studies(user) if studies is None else studies).order_by()
    unblinded = unblinded_to(user)
    return Flag.objects.filter(
        Q(blinded=False, study__in=studies.filter(unblinded)) | Q(blinded=True, study__in=studies.exclude(unblinded))
    )


def worst_first(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    """Those that wait for someone, then those in hand, then the rest; red before amber."""
    stage = Case(When(WAITING, then=0), When(LIVE, then=1), default=2)
    red_first = Case(When(level=RED, then=0), default=1)
    return flags.select_related("finding__owner", "study").order_by(stage, red_first, "study__code", "id")


def new_first(flags: list[Flag], since: datetime) -> list[Flag]:
    return sorted(flags, key=lambda flag: not flag.is_new(since))


def flag_of(access: Access, finding_id: int) -> Flag:
    return get_object_or_404(flags_in(access).select_related("finding__owner", "study"), finding=finding_id)


def steps_in(access: Access) -> QuerySet[Step]:
    return steps_of(flags_in(access)).filter(finding__study=access.study)


def steps_of(flags: QuerySet[Flag]) -> QuerySet[Step]:
    """The steps that are meant for these flags' audiences, oldest first."""
    own = flags.filter(finding=OuterRef("finding"))
    meant = (Q(blinded=None) & Exists(own)) | Exists(own.filter(blinded=OuterRef("blinded")))
    return Step.objects.filter(meant, finding__in=flags.values("finding")).select_related("actor").order_by("id")


def public(flag: Flag) -> dict[str, Any]:
    finding = flag.finding
    return {
        "id": finding.pk,
        "study": flag.study_id,
        "study_code": flag.study.code,
        "metric": finding.metric,
        "endpoint": finding.endpoint,
        "flag": flag.level,
        "sentence": flag.sentence,
        "status": flag.status,
        "owner": str(finding.owner or ""),
        "cause": finding.cause,
        "raised_at": flag.raised_at,
    }


def with_last_notes(flags: QuerySet[Flag]) -> list[dict[str, Any]]:
    """Rows for a report, as JSON values."""
    notes = {step.finding_id: f"{step.note} ({step.actor})" for step in steps_of(flags).exclude(note="")}
    return [
        {
            **public(flag),
            "raised_at": flag.raised_at.isoformat(),
            "verdict": flag.verdict[1],
            "status": flag.get_status_display(),
            "cause": flag.finding.get_cause_display(),
            "note": notes.get(flag.finding_id, ""),
        }
        for flag in worst_first(flags)
    ]
