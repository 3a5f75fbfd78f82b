"""The backup file: gzipped JSON lines that either database can write and read, a chunk of rows at a time.

The first line lists the applied migrations. Each table follows as an object that names its columns, then as arrays of
rows. Both directions use the models as those migrations left them, so a later version reads an earlier one's backup.
"""

import base64
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, time
from itertools import islice
from typing import IO, Any

import numpy as np
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.records import sql
from apps.records.garbage import no_collection

FORMAT = "metrics-portal backup 1"
#: What `migrate` fills by itself, and what only makes sense to the processes and browsers of the moment.
NOT_KEPT = ("auth.", "contenttypes.", "sessions.", "jobs.heartbeat", "jobs.lease")
CHUNK_ROWS = 5_000
INVITATIONS = "accounts.invitation"

Migration = tuple[str, str]
Model = type[models.Model]


def write(stream: IO[bytes]) -> Counter[str]:
    """Write everything as of one moment, without holding up anyone's writes. Return the rows by table."""
    counts: Counter[str] = Counter()

    def emit(line: object) -> None:
        packed.write(json.dumps(line, default=_to_text, separators=(",", ":")).encode() + b"\n")

    with gzip.GzipFile("", "wb", 3, stream) as packed, _snapshot(), no_collection():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise CommandError("This database holds no portal. Check PORTAL_DATA_DIR and DATABASE_URL.")
        emit({"format": FORMAT, "made_at": timezone.now(), "migrations": applied})
        for label, model in _kept_models(loader, applied).items():
            fields = _fields(model)
            emit({"table": label, "columns": list(fields)})
            # A row with a file in it may be 200 MB.
            size = 1 if any(isinstance(field, models.BinaryField) for field in fields.values()) else CHUNK_ROWS
            names = [field.attname for field in fields.values()]
            rows = model._base_manager.order_by("pk").values_list(*names).iterator(size)
            while chunk := list(islice(rows, size)):
                emit(chunk)
                counts[label] += len(chunk)
        emit({"rows": counts})  # the mark of a backup that ran to its end
    return counts


def read(stream: IO[bytes]) -> Counter[str]:
    """Load a backup into an empty database, all or nothing, and migrate it to this version."""
    lines = _lines(stream)
    head = next(lines, None)
    if not isinstance(head, dict) or head.get("format") != FORMAT:
        raise CommandError("This is not a file that `backup` wrote.")
    executor = MigrationExecutor(connection)
    migrations = [(app, name) for app, name in head["migrations"]]
    kept = _kept_models(executor.loader, migrations)
    _migrate_to(executor, migrations)
    counts: Counter[str] = Counter()
    with transaction.atomic(), no_collection():
        _require_empty(kept)
        kept[INVITATIONS]._base_manager.all().delete()
        columns: list[str] = []
        label, expected = "", None
        for line in lines:
            if isinstance(line, list):
                _insert(kept[label], columns, line)
                counts[label] += len(line)
            elif "table" in line:
                label, columns = line["table"], line["columns"]
                if label not in kept or set(columns) != set(_fields(kept[label])):
                    raise CommandError(f"The backup's table {label} doesn't match this version's migrations.")
            else:
                expected = line["rows"]
        if expected != counts:
            raise CommandError("The backup is incomplete. Nothing was restored.")
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(kept.values())):
                cursor.execute(statement)
    call_command("migrate", verbosity=0)
    return counts


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # `atomic` would begin an IMMEDIATE transaction, and keep every writer waiting.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _kept_models(loader: MigrationLoader, migrations: Collection[Migration]) -> dict[str, Model]:
    if unknown := [".".join(migration) for migration in migrations if migration not in loader.graph.nodes]:
        raise CommandError(f"This needs a newer version of the portal, one with the migration {unknown[0]}.")
    every = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    by_label = {model._meta.label_lower: model for model in every if model._meta.managed and not model._meta.proxy}
    return {label: by_label[label] for label in sorted(by_label) if not label.startswith(NOT_KEPT)}


def _fields(model: Model) -> dict[str, Any]:
    return {field.column: field for field in model._meta.local_concrete_fields}


def _to_text(value: object) -> str:
    """Django's own JSON encoder cuts times to milliseconds, which would break the trail's hashes."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _lines(stream: IO[bytes]) -> Iterator[Any]:
    try:
        with gzip.GzipFile(fileobj=stream, mode="rb") as packed:
            yield from map(json.loads, packed)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise CommandError("The file is damaged, cut short, or not a backup. Nothing was restored.") from error


def _migrate_to(executor: MigrationExecutor, migrations: Collection[Migration]) -> None:
    if set(executor.loader.applied_migrations) - set(migrations):
        raise CommandError("This database was migrated past the backup's version. Restore into a new, empty one.")
    owed = executor.migration_plan(executor.loader.graph.leaf_nodes())
    if plan := [step for step in owed if (step[0].app_label, step[0].name) in migrations]:
        _require_empty(_kept_models(executor.loader, executor.loader.applied_migrations))
        executor.migrate(None, plan)


def _require_empty(kept: dict[str, Model]) -> None:
    for label, model in kept.items():
        # `serve` leaves a set-up link in a portal that is otherwise empty.
        if label != INVITATIONS and model._base_manager.exists():
            raise CommandError(f"This database already holds data, in {label}. Restore into a new, empty one.")


def _insert(model: Model, columns: list[str], rows: list[list[Any]]) -> None:
    fields, database = _fields(model), connections["default"]

    def stored(field: Any, value: Any) -> Any:
        return None if value is None and field.null else field.get_db_prep_value(field.to_python(value), database)

    cells = {}
    for column, values in zip(columns, zip(*rows, strict=True), strict=True):
        field = fields[column]
        cells[column] = np.fromiter(values if _is_plain(field) else (stored(field, v) for v in values), object)
    sql.append(model, cells)


def _is_plain(field: Any) -> bool:
    """Whether both databases take its values as the backup spells them."""
    if field.is_relation:
        return _is_plain(field.target_field)
    plain = models.CharField | models.TextField | models.IntegerField | models.FloatField | models.BooleanField
    return isinstance(field, plain) or field.get_internal_type() == "DateField"
