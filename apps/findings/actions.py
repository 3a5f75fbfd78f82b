"""What people do about a finding."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q

from apps.accounts.models import Role, User
from apps.findings import reading
from apps.findings.models import Finding, Flag, Status, Step
from apps.findings.sharing import require_shareable
from apps.studies.access import Access, unblinded_by_default
from apps.studies.grants import people_of

LONGEST_NOTE = 2000
NOT_AN_OWNER = "The owner must be an editor who can see this finding."
_VERBS = {Status.OPEN: "Reopened.", Status.ACKNOWLEDGED: "Acknowledged.", Status.CLOSED: "Closed."}


def require_voice(access: Access) -> None:
    """Editors on both sides act on findings and sign cuts, whether or not they may change the study's data."""
    if not access.user.may_write:
        raise PermissionDenied("Only editors and admins can do this.")


def possible_owners(access: Access, finding: Finding) -> list[User]:
    """The editors who can see the finding: the user's colleagues, and those of the other party who have taken part."""
    took_part = reading.steps_in(access).exclude(actor=None).values("actor")
    known = Q(organization=access.user.organization_id) | Q(pk__in=took_part) | Q(pk=finding.owner_id)
    people: Any = people_of(access.study).filter(known, is_service=False).exclude(role=Role.VIEWER)
    open_to_all = finding.flags.filter(blinded=True).exists()
    return [p for p in people if open_to_all or p.granted or unblinded_by_default(p, access.study)]


@transaction.atomic
def act(*, access: Access, finding_id: int, note: str = "", share_note: bool = False, **changes: Any) -> None:
    """Set any of `status`, `owner` and `cause`, and add a note. An unblinded person's note stays with the unblinded
    unless they share it."""
    require_voice(access)
    list(Finding.objects.filter(pk=finding_id, study=access.study).select_for_update())
    flag, note = reading.flag_of(access, finding_id), note.strip()
    if share_note:
        require_shareable(access, note, "note")
    moved = _move(flag, changes.get("status", flag.status))
    assigned = _assign(access, flag.finding, changes)
    if flag.status == Status.CLOSED and not flag.finding.cause:
        raise ValidationError({"cause": "Say what the investigation found: a closed finding needs a cause."})
    for_unblinded, for_blinded = (" ".join(filter(None, [words, *assigned])) for words in moved)
    is_shared = share_note or not access.unblinded
    told = {False: (for_unblinded, note), True: (for_blinded, note if is_shared else "")}
    for blinded, (summary, text) in [(None, told[True])] if told[True] == told[False] else told.items():
        if summary or text:
            Step.objects.create(finding=flag.finding, actor=access.user, blinded=blinded, summary=summary, note=text)


def _move(flag: Flag, status: str) -> tuple[str, str]:
    """Set the status, and return the words for the unblinded and for the blinded."""
    if status == flag.status:
        return "", ""
    flag.status, words, both = status, _VERBS[Status(status)], flag.finding.flags.all()
    if status == Status.CLOSED and flag.blinded and any(len(side.worst) > len(flag.worst) for side in both):
        flag.save(update_fields=["status"])
        return "Closed what the blinded can see of it. More is flagged here, so it is not closed.", words
    both.update(status=status)
    return words, words


def _assign(access: Access, finding: Finding, changes: dict[str, Any]) -> list[str]:
    done = []
    if (owner := changes.get("owner", finding.owner)) != finding.owner:
        if owner and owner not in possible_owners(access, finding):
            raise ValidationError({"owner": NOT_AN_OWNER})
        finding.owner = owner
        done.append(f"Owner: {owner or 'nobody'}.")
    if (cause := changes.get("cause", finding.cause)) != finding.cause:
        finding.cause = cause
        done.append(f"Cause: {finding.get_cause_display() or 'not yet known'}.")
    if done:
        finding.save(update_fields=["owner", "cause"])
    return done
