"""Computing a cut's results again from its data, to show that they follow from it."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction

from apps.accounts import audit
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.metrics import runs
from apps.metrics.declarations import ANALYSES
from apps.metrics.models import ResultRow, Run
from apps.metrics.presenter import LABELS
from apps.records.store import Stored
from apps.reports import hashing
from apps.reports.models import Cut, Outcome, Recomputation
from apps.studies.access import Access

JOB = "recompute"
COMPARED = ("value", "low", "high", "n", "excluded", "status", "flag", "target")


@transaction.atomic
def request(*, access: Access, cut: Cut) -> Recomputation:
    """Anyone who may see the cut may ask. One that is already waiting serves all who do."""
    if waiting := cut.recomputations.filter(outcome=Outcome.WAITING).first():
        return waiting
    asked = Recomputation.objects.create(cut=cut, user=access.user)
    enqueue(JOB, cut.study_id, str(asked.pk))
    return asked


def prepare(job: Job) -> Callable[[], None]:
    asked = Recomputation.objects.select_related("cut", "user").get(pk=int(job.key))
    cut = asked.cut
    if hashing.of_cut(cut) != cut.sha256:
        asked.outcome = Outcome.ALTERED
    else:
        stored = Stored(cut.study_id, cut.version)
        differing = [run for run in Run.objects.filter(pk__in=cut.run_ids) if not _reproduces(run, stored, cut)]
        declared = [(run, ANALYSES.get(run.analysis)) for run in differing]
        asked.differing = [analysis.title if analysis else run.analysis for run, analysis in declared]
        asked.upgraded = any(analysis is None or analysis.code != run.code for run, analysis in declared)
        asked.outcome = Outcome.DIFFERENT if differing else Outcome.SAME

    def publish() -> None:
        asked.save()
        summary = f"Recomputed the data cut “{cut}”: {asked.get_outcome_display().lower()}"
        audit.record(asked.user, "cut.recomputed", summary, organization=asked.user.organization, study_id=cut.study_id)

    return publish


def give_up(job: Job) -> None:
    Recomputation.objects.filter(pk=int(job.key)).update(outcome=Outcome.FAILED)


def _reproduces(run: Run, stored: Stored, cut: Cut) -> bool:
    """Whether every result of the run comes out again. A later version of the portal may give more besides."""
    if run.analysis not in ANALYSES:
        return False
    fresh = _by_label(runs.compute(ANALYSES[run.analysis], stored, run.day or cut.day).results)
    pinned = _by_label(ResultRow.objects.filter(run=run).order_by("id"))
    return all(label in fresh and all(map(same, values, fresh[label])) for label, values in pinned.items())


def _by_label(results: Iterable[Any]) -> dict[tuple[str, ...], list[Any]]:
    return {tuple(getattr(r, label) for label in LABELS): [getattr(r, name) for name in COMPARED] for r in results}


def same(one: Any, other: Any) -> bool:
    """Equal, but for the last digits, which depend on the order in which the database returns rows."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return bool(one == other)
