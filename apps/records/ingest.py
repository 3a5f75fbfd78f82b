"""The one way to write study data. Forms, uploads, the API, the command line and the demo all end here."""

from django.db import transaction
from django.dispatch import Signal

from apps.records import conflicts, sql
from apps.records.garbage import no_collection
from apps.records.models import Batch
from apps.records.planning import Plan, Write, plan
from apps.records.problems import Problem, Rejected, counted, problem
from apps.studies.models import Study

#: Sent with `batch`, inside its transaction.
batch_added = Signal()
#: Sent with `plan`, inside its transaction, even if it changed nothing.
plan_applied = Signal()


def ingest(write: Write, *, dry_run: bool = False) -> Plan:
    """Store all of the write, or raise `Rejected` and store nothing."""
    planned = plan(write)
    accept(planned, dry_run=dry_run)
    return planned if dry_run else apply(planned)


def accept(planned: Plan, *, dry_run: bool = False) -> None:
    """Raise `Rejected` unless the plan can be applied. A dry run is how a user learns that a reason is needed."""
    conflicts.refuse_stale(planned)
    lacks_reason = planned.needs_reason and not planned.write.reason.strip() and not dry_run
    if planned.is_rejected or lacks_reason:
        raise Rejected(*planned.problems, *([_reason_problem(planned)] if lacks_reason else []))


def locked(study_id: int) -> Study:
    """The study, which nobody else can write to until this transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)


def renewed(planned: Plan, study: Study) -> Plan:
    """The plan, or a fresh one if the locked study has moved since."""
    return planned if study.version == planned.version else plan(planned.write)


@transaction.atomic
def apply(planned: Plan) -> Plan:
    """Commit the `renewed` plan, and return it."""
    study = locked(planned.write.access.study.pk)
    planned = renewed(planned, study)
    accept(planned)
    if planned.writes:
        _append(planned, study)
    plan_applied.send(Plan, plan=planned)
    return planned


def _append(planned: Plan, study: Study) -> None:
    write, dataset = planned.write, planned.write.dataset
    written, removed = planned.change.written, planned.change.removed
    study.version += 1
    study.dataset_versions[dataset.name] = study.version
    study.save(update_fields=["version", "dataset_versions"])
    batch = Batch.objects.create(
        study=study,
        version=study.version,
        dataset=dataset.name,
        user=write.access.user,
        reason=write.reason.strip(),
        source=write.source,
        file_id=write.file_id,
        undoes=write.undoes,
        **{name: planned.counts[name] for name in ("added", "changed", "withdrawn")},
    )
    with no_collection():
        for rows, withdrawn in ((written, False), (removed, True)):
            columns = {name: rows[name].to_numpy() for name in dataset.columns}
            sql.append(dataset.model, columns, study_id=study.pk, batch=study.version, withdrawn=withdrawn)
    for name, kind in dataset.terms.items():
        planned.spellings.store(kind, written[name].unique())
    batch_added.send(Batch, batch=batch)


def _reason_problem(planned: Plan) -> Problem:
    change, dataset = planned.change, planned.write.dataset
    if not len(change.replaced):
        return problem(f"Give a reason: this withdraws {counted(len(change.removed), 'stored row')}.", column="reason")
    old = change.replaced.iloc[0]
    new = change.written[change.written["row"] == old["corrected_by"]].iloc[0]
    column = next(dataset.columns[name] for name in dataset.values if old[name] != new[name])
    example = (
        f"{column.label.lower()} from “{column.to_words(old[column.name])}” to “{column.to_words(new[column.name])}”"
    )
    if len(planned.write.rows.rows) == 1:
        return problem(
            f"Give a reason: this {dataset.noun} is already stored, and this changes its {example}.", column="reason"
        )
    rows = counted(len(change.replaced), "stored row")
    message = f"Give a reason: this corrects {rows}. Row {new['row']} changes the {example}."
    return problem(message, column="reason")
