"""Which runs a study is owed, and computing and publishing them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.queue import BACKGROUND, enqueue
from apps.metrics import snapshot
from apps.metrics.declarations import ANALYSES, Analysis
from apps.metrics.models import DetailRow, ResultRow, Run
from apps.metrics.results import Output, Result
from apps.metrics.targets import TARGETS, judge
from apps.records import sql
from apps.records.garbage import no_collection
from apps.records.models import Batch
from apps.records.store import Stored
from apps.studies.models import Study

JOB = "analysis"
CURRENT, COMPUTING, FAILED = "current", "computing", "failed"
RESULT_FIELDS = [field.name for field in fields(Result) if field.name != "has_target"]
RETRY_FAILED_AFTER = timedelta(minutes=15)

#: Sent with `run`, inside the transaction that makes it current.
published = Signal()


@dataclass(frozen=True)
class State:
    status: str
    #: When the newest result was published.
    as_of: datetime | None
    stale: list[str]


def input_version(study: Study, analysis: Analysis) -> int:
    """The newest batch that the analysis depends on, or 0 while it has nothing to analyse."""
    newest = max(study.dataset_versions.get(name, 0) for name in analysis.inputs)
    return newest and max(newest, study.dataset_versions.get(TARGETS.name, 0))


def states(studies: Collection[Study]) -> dict[int, State]:
    """Compare each study's stamps with now. Call it before reading results, or old ones may pass as current."""
    ids, today = [study.pk for study in studies], timezone.localdate()
    runs: dict[int, dict[str, Any]] = defaultdict(dict)
    stamps = ("study_id", "analysis", "version", "code", "day", "finished_at")
    for run in Run.objects.filter(study__in=ids, is_current=True).values_list(*stamps, named=True):
        runs[run.study_id][run.analysis] = run
    # A failure stands until a newer request for the same work takes its place.
    jobs = Job.objects.filter(kind=JOB, study_id__in=ids).order_by("id").values_list("study_id", "key", "failed_at")
    failed = {(study_id, key): failed_at for study_id, key, failed_at in jobs}
    found = {}
    for study in studies:
        own = runs[study.pk]
        stale = [key for key, analysis in ANALYSES.items() if _is_stale(own.get(key), study, analysis, today)]
        status = CURRENT if not stale else FAILED if all(failed.get((study.pk, key)) for key in stale) else COMPUTING
        found[study.pk] = State(status, max((run.finished_at for run in own.values()), default=None), stale)
    return found


def state(study: Study) -> State:
    return states([study])[study.pk]


def _is_stale(run: Any, study: Study, analysis: Analysis, today: date) -> bool:
    needed = input_version(study, analysis)
    if run is None:
        return needed > 0
    return run.version < needed or run.code != analysis.code or run.day not in (None, today)


def enqueue_for_batch(batch: Batch, **kwargs: Any) -> None:
    for analysis in ANALYSES.values():
        if input_version(batch.study, analysis) == batch.version:
            enqueue(JOB, batch.study.pk, analysis.key)


def sweep() -> None:
    """Ask for the runs that no write did: after midnight, an upgrade or a failure."""
    recent = timezone.now() - RETRY_FAILED_AFTER
    asked = set(Job.objects.filter(kind=JOB).exclude(failed_at__lt=recent).values_list("study_id", "key"))
    studies = iter(list(Study.objects.only("dataset_versions")))
    while some := list(islice(studies, 500)):
        owed = [(pk, key) for pk, found in states(some).items() for key in found.stale if (pk, key) not in asked]
        if owed:
            with transaction.atomic():
                for study_id, key in owed:
                    enqueue(JOB, study_id, key, BACKGROUND)


def compute(analysis: Analysis, stored: Stored, today: date) -> Output:
    with no_collection():
        output = analysis.compute(snapshot.take(stored, analysis.inputs), today)
    targets = {(row.metric, row.endpoint): row.target for row in stored.rows(TARGETS.name).itertuples()}
    for result in output.results:
        judge(result, targets)
    return output


def prepare(job: Job) -> Callable[[], None]:
    study, today = Study.objects.get(pk=job.study_id or 0), timezone.localdate()
    if job.key not in state(study).stale:
        return lambda: None
    analysis = ANALYSES[job.key]
    output = compute(analysis, Stored(study.pk, study.version), today)
    day = today if output.open_clock else None
    run = Run(study=study, analysis=analysis.key, version=input_version(study, analysis), code=analysis.code, day=day)
    return partial(_publish, run, output)


def _publish(run: Run, output: Output) -> None:
    earlier = Run.objects.filter(study=run.study, analysis=run.analysis)
    # The update comes first because it waits for a cut that is pinning the run just now.
    if earlier.filter(is_current=True).update(is_current=False):
        earlier.filter(is_pinned=False).delete()
    run.save()
    columns = {name: _plain(getattr(result, name) for result in output.results) for name in RESULT_FIELDS}
    sql.append(ResultRow, columns, run_id=run.pk)
    DetailRow.objects.bulk_create(DetailRow(run=run, **vars(detail)) for detail in output.details)
    published.send(Run, run=run)


def _plain(values: Iterable[Any]) -> list[Any]:
    """SQLite would store a NumPy integer as a blob."""
    return [value.item() if hasattr(value, "item") else value for value in values]
