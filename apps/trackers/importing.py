"""Previewing and importing a tracker, in a worker."""

import hashlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.accounts.models import User
from apps.imports.models import Status
from apps.imports.notation import Ambiguous
from apps.imports.uploads import keep_file
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.records.problems import Problem, Rejected, in_order, problem
from apps.studies.details import creator_organization
from apps.trackers import sheets, updating
from apps.trackers.models import Tracker
from apps.trackers.updating import Outcome

JOB = "tracker"


@transaction.atomic
def submit(user: User, name: str, content: bytes) -> Tracker:
    """Ask for a preview, with the columns matched as in the user's last tracker."""
    creator_organization(user)
    last = Tracker.objects.filter(user=user, status=Status.DONE, dry_run=False).first()
    mapping = {key: value for key, value in last.mapping.items() if key != "partner"} if last and last.mapping else {}
    tracker = Tracker.objects.create(user=user, file=keep_file(name, content), dry_run=True, mapping=mapping)
    enqueue(JOB, None, str(tracker.pk))
    return tracker


@transaction.atomic
def run_again(tracker: Tracker, **fields: Any) -> None:
    if tracker.reopen(**fields):
        enqueue(JOB, None, str(tracker.pk))


def prepare(job: Job) -> Callable[[], None]:
    tracker = Tracker.objects.select_related("user__organization", "file").get(pk=int(job.key))
    mapping, report = tracker.mapping or {}, dict[str, Any]()
    reject = partial(tracker.finish, Status.REJECTED, report=report, dry_run=True)
    tracker.show_progress(10, "Reading the file")
    try:
        kind = creator_organization(tracker.user).other_kind
        opened = sheets.open_sheets(tracker.file.name, bytes(tracker.file.content), mapping, kind)
        report["sheets"] = [sheet.account() for sheet in opened]
        entries, problems = sheets.entries(opened, mapping.get("date_order", ""))
    except PermissionDenied as denied:
        return partial(reject, [problem(str(denied))])
    except Rejected as rejected:
        return partial(reject, rejected.problems)
    except Ambiguous as doubt:
        report["question"] = doubt.question
        return partial(reject, [problem(doubt.text, value=doubt.value)])
    tracker.show_progress(40, f"Checking {len(entries)} studies")
    update = partial(updating.update, tracker.user, partner=mapping.get("partner", ""))
    if tracker.dry_run:
        # Each study is really written and rolled back, so the preview runs the very checks that the import will.
        outcomes = [update(entry, reason="Preview", keep=False) for entry in entries]
        return partial(_finish, tracker, report, outcomes, problems, dry_run=True)

    def publish() -> None:
        with transaction.atomic():
            outcomes = [update(entry, reason=tracker.reason or "Tracker", keep=True) for entry in entries]
            moved = _digest(outcomes) != tracker.digest
            transaction.set_rollback(moved)
        _finish(tracker, {**report, "moved": moved}, outcomes, problems, dry_run=moved)

    return publish


def _finish(
    tracker: Tracker, report: dict[str, Any], outcomes: list[Outcome], problems: list[Problem], dry_run: bool
) -> None:
    studies = [
        {**each.shown(), "id": None if each.is_new and (dry_run or each.problems) else each.study_id}
        for each in outcomes
    ]
    report = {
        **report,
        "studies": studies,
        "counts": Counter(each.action for each in outcomes),
        "needs_reason": any(each.corrections for each in outcomes if not each.problems),
    }
    problems = in_order([*problems, *(found for each in outcomes for found in each.problems)])
    tracker.finish(Status.DONE, problems, report, dry_run=dry_run, digest=_digest(outcomes))


def _digest(outcomes: list[Outcome]) -> str:
    return hashlib.sha256(ascii([(each.shown(), each.digests) for each in outcomes]).encode()).hexdigest()


def give_up(job: Job) -> None:
    Tracker(pk=int(job.key)).fail()
