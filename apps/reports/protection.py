"""Triggers with which the database itself refuses to change or delete the trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from apps.accounts.models import AuditEvent
from apps.findings.models import Step
from apps.metrics.models import DetailRow, ResultRow, Run
from apps.records.datasets import DATASETS
from apps.records.models import Batch, SourceFile, Term
from apps.reports.models import Cut, Seal, Signature

#: What is only ever appended, besides the datasets' rows.
TRAIL: tuple[type[Model], ...] = (Batch, Term, AuditEvent, Step, Cut, Signature)
REFUSAL = "The audit trail is append-only"
PREFIX = "trail_"


def _rules() -> Iterator[tuple[str, str, str]]:
    """Each table and operation, with the condition on the old row under which it is refused."""
    pinned = f"EXISTS (SELECT 1 FROM {Run._meta.db_table} WHERE id = OLD.run_id AND is_pinned)"
    conditions: dict[type[Model], str] = {
        **dict.fromkeys((*TRAIL, Seal, *(dataset.model for dataset in DATASETS.values())), "TRUE"),
        SourceFile: f"EXISTS (SELECT 1 FROM {Batch._meta.db_table} WHERE file_id = OLD.id)",
        ResultRow: pinned,
        DetailRow: pinned,
        Run: "OLD.is_pinned",
    }
    for model, condition in conditions.items():
        # A pinned run may still stop being the current one.
        update = "UPDATE OF is_pinned, study_id, analysis, version, code, day" if model is Run else "UPDATE"
        yield model._meta.db_table, update, condition
        yield model._meta.db_table, "DELETE", condition
        if connection.vendor == "postgresql":
            yield model._meta.db_table, "TRUNCATE", "TRUE"


def _wanted() -> dict[str, list[str]]:
    """The statements that create each trigger, by its name."""
    wanted = {}
    for table, operation, condition in _rules():
        name = f"{PREFIX}{table}_{operation.split()[0].lower()}"
        each = "STATEMENT" if operation == "TRUNCATE" else "ROW"
        create = f"TRIGGER {name} BEFORE {operation} ON {table} FOR EACH {each}"
        if connection.vendor == "postgresql":
            wanted[name] = [
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF {condition} THEN "
                f"RAISE restrict_violation USING MESSAGE = '{REFUSAL}'; END IF; RETURN COALESCE(NEW, OLD); END $$",
                f"DROP TRIGGER IF EXISTS {name} ON {table}",
                f"CREATE {create} EXECUTE FUNCTION {name}()",
            ]
        else:
            wanted[name] = [f"CREATE {create} WHEN {condition} BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"]
    return wanted


def _installed() -> dict[str, str]:
    """The table of each of our triggers that is in force."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT tgname, tgrelid::regclass::text FROM pg_trigger "
                "WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
            )
        else:
            cursor.execute("SELECT name, tbl_name FROM sqlite_master WHERE type = 'trigger'")
        return {name: table for name, table in cursor.fetchall() if name.startswith(PREFIX)}


def missing() -> list[str]:
    return sorted(_wanted().keys() - _installed().keys())


def install(**kwargs: Any) -> None:
    """Create the triggers that are missing. Until every migration is applied, there is nothing to protect."""
    absent, wanted = missing(), _wanted()
    if absent and {table for table, *_ in _rules()} <= set(connection.introspection.table_names()):
        _execute([statement for name in absent for statement in wanted[name]])


def remove() -> None:
    on = " ON {}" if connection.vendor == "postgresql" else ""
    _execute([f"DROP TRIGGER {name}{on.format(table)}" for name, table in _installed().items()])


def make_way(plan: list[Any], **kwargs: Any) -> None:
    """SQLite alters a table by rebuilding it, which loses its triggers and trips on those that mention it."""
    if plan:
        remove()


@contextmanager
def lifted() -> Iterator[None]:
    remove()
    try:
        yield
    finally:
        install()


def _execute(statements: list[str]) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
