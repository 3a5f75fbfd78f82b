"""Simulated follow-up: findings that people have dealt with, and two signed cuts with a correction between them."""

from collections.abc import Callable
from datetime import timedelta
from itertools import pairwise

from apps.accounts import members
from apps.accounts.models import Organization, Role, User
from apps.demo import cast
from apps.findings import actions, reading
from apps.findings.models import Cause, Status
from apps.jobs import queue
from apps.jobs.models import Job
from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.reports import cuts
from apps.reports.models import Meaning
from apps.studies.access import Access, open_studies, open_study
from apps.studies.models import Study

JOB = "demo-governance"
SHOWCASE = "SIM-101"
#: The likely cause of each analysis's flags, and what was done about it.
OUTCOMES = {
    "charter": (Cause.SPONSOR, "Simulated: the parties agreed a ten-day limit for each review of the draft."),
    "amendments": (Cause.METHOD, "Simulated: the guideline now gives parameters for each scanner vendor."),
    "exams": (Cause.SITE, "Simulated: the site's technologists were trained again."),
    "readers": (Cause.READER, "Simulated: the readers went through the discordant cases together."),
}
OTHERWISE = (Cause.EXPECTED, "Simulated: reviewed on the governance call; no action needed.")


def register() -> None:
    queue.register(queue.Kind(JOB, queue.METRICS, prepare))


def schedule() -> None:
    _queue_up("first")


def _queue_up(step: str) -> None:
    """Findings and cuts need results, so each step waits behind the analyses."""
    queue.enqueue(JOB, None, step, queue.BACKGROUND)


def prepare(job: Job) -> Callable[[], None]:
    if Job.objects.filter(queue=queue.METRICS, failed_at=None).exclude(kind=JOB).exists():
        return lambda: _queue_up(job.key)
    return _first if job.key == "first" else _second


def _showcase() -> Access:
    study = Study.objects.filter(code=SHOWCASE).earliest("created_at")
    return open_study(cast.coordinator(study.cro.name), study.pk)


def _first() -> None:
    for cro in cast.CROS:
        for access in open_studies(cast.coordinator(cro)):
            _follow_up(access)
    access = _showcase()
    cut = cuts.take(access=access, name="Interim analysis")
    cuts.sign(access=access, cut=cut, meaning=Meaning.AUTHORED)
    cuts.sign(
        access=open_study(_sponsor_lead(access.study.sponsor), access.study.pk), cut=cut, meaning=Meaning.APPROVED
    )
    _correct(access)
    _queue_up("second")


def _second() -> None:
    cuts.take(access=_showcase(), name="After query resolution")


def _sponsor_lead(sponsor: Organization) -> User:
    address = cast.email("sponsor lead")
    return members.add_user(actor=None, email=address, organization=sponsor, role=Role.EDITOR, name="Demo study lead")


def _follow_up(access: Access) -> None:
    """An old study's findings are closed, and a running one's flags on its set-up are in hand. The rest are news."""
    days = dict(store.rows_for(access, DATASETS["milestones"]).values_list("event", "date"))
    is_over = "database_lock" in days or "cancelled" in days
    is_settled = "charter_signed" in days and days["charter_signed"] < access.study.created_at.date() - timedelta(180)
    for flag in reading.flags_in(access).filter(reading.LIVE).select_related("finding"):
        cause, note = OUTCOMES.get(flag.finding.analysis, OTHERWISE)
        if is_over or (is_settled and flag.finding.analysis in ("charter", "amendments")):
            status = Status.CLOSED if is_over or flag.finding.analysis == "charter" else Status.ACKNOWLEDGED
            changes = {"status": status, "cause": cause, "owner": access.user}
            actions.act(access=access, finding_id=flag.finding_id, note=note, share_note=True, **changes)


def _correct(access: Access) -> None:
    """Three responses turn out to have been mistyped: the reader had agreed with the other."""
    reads = DATASETS["reads"]
    stored = store.rows_for(access, reads).filter(endpoint="Response", role="primary", occasion=1, visit="Week 6")
    pairs = pairwise(stored.order_by(*reads.key).values(*reads.key, "value"))
    rows = [{**b, "value": a["value"]} for a, b in pairs if a["subject"] == b["subject"] and a["value"] != b["value"]]
    reason = "Simulated: data queries showed that these responses were mistyped in the transfer."
    ingest(Write(access, reads, Table.of(rows[:3]), reason=reason))
