"""Refusing a write that would undo a change that its sender has not seen."""

from django.db.models import Q

from apps.records import sql, store
from apps.records.keys import key_words, positions
from apps.records.models import Batch
from apps.records.planning import Plan
from apps.records.problems import Conflict, problem


def refuse_stale(planned: Plan) -> None:
    """Of a write that names the version it saw."""
    seen = planned.write.seen_version
    if seen is not None:
        _refuse(planned, seen, Q(), f"after version {seen}, which this write saw. Read it again first.")


def refuse_replay(planned: Plan, first: int, *, may_restore: bool = True) -> None:
    """Of a write just like one that left the study at version `first`, which may be a late retry.

    It may restore a row that its own sender has withdrawn: that needs no reason, so it looks just like a retry.
    """
    access = planned.write.access
    own = Batch.objects.filter(study=access.study, user=access.user, version__gt=first).values("version")
    advice = "after this very request first came, so it may be a late retry. To go back, give another reason."
    _refuse(planned, first, ~Q(withdrawn=True, batch__in=own) if may_restore else Q(), advice)


def _refuse(planned: Plan, since: int, unseen: Q, advice: str) -> None:
    if since >= planned.version or not planned.writes or planned.is_rejected:
        return
    dataset = planned.write.dataset
    changes = store.newest(dataset, planned.write.access.study.pk, planned.version).filter(unseen, batch__gt=since)
    newer = sql.fetch(changes, [*dataset.key, "batch"])
    found = []
    for rows in (planned.change.written, planned.change.removed):
        at = positions(dataset, rows, newer)
        for row, (*key, version) in zip(rows["row"][at >= 0], newer.to_numpy()[at[at >= 0]], strict=True):
            message = f"Version {version} changed this {dataset.noun} {advice}"
            found.append(problem(message, row, value=key_words(dataset, key)))
    if found:
        raise Conflict(*found)
