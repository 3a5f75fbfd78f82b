"""The hand-written SQL: bulk appends, and reads that skip the ORM's per-row work."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from django.core.exceptions import EmptyResultSet
from django.db import connection, models
from django.db.models.expressions import RawSQL

_quote = connection.ops.quote_name
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9 _.-]*")


@contextmanager
def no_collection() -> Iterator[None]:
    """Pause the cycle collector, which would walk a million fresh tuples again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def append(model: type[models.Model], columns: Mapping[str, Any], **constants: Any) -> None:
    """Insert a row for each entry of the equally long `columns`, which are named as in the database."""
    varying = {name: np.asarray(values, dtype=object) for name, values in columns.items()}
    count = len(next(iter(varying.values())))
    if not count:
        return
    varying |= {name: np.full(count, value, dtype=object) for name, value in constants.items()}
    table = _quote(model._meta.db_table)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} ({', '.join(map(_quote, varying))}) FROM STDIN") as copy:
                for row in zip(*(values.tolist() for values in varying.values()), strict=True):
                    copy.write_row(row)
            return
        # Binding a parameter is most of SQLite's cost for a row, so a column with one plain value goes in the SQL.
        slots = {name: _literal(values) or "%s" for name, values in varying.items()}
        bound = [varying[name].tolist() for name, slot in slots.items() if slot == "%s"]
        statement = f"INSERT INTO {table} ({', '.join(map(_quote, slots))}) VALUES ({', '.join(slots.values())})"
        cursor.executemany(statement, zip(*bound, strict=True) if bound else [()] * count)  # type: ignore[arg-type]


def _literal(values: np.ndarray) -> str | None:
    first = values[0]
    if values[-1] != first or not np.equal(values, values[:1]).all():
        return None
    if first is None:
        return "NULL"
    if isinstance(first, int):
        return str(int(first))
    return f"'{first}'" if isinstance(first, str) and _PLAIN_TEXT.fullmatch(first) else None


def fetch(rows: models.QuerySet, names: Sequence[str]) -> pd.DataFrame:
    """The named columns as plain Python values, with None for NULL."""
    try:
        statement = rows.values_list(*names).query.sql_with_params()
    except EmptyResultSet:
        return pd.DataFrame([], columns=names, dtype=object)
    with connection.cursor() as cursor:
        cursor.execute(*statement)
        return pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)


def after(model: type[models.Model], names: Sequence[str], values: Sequence[Any]) -> RawSQL:
    """A filter for the rows that sort after `values`. As a row comparison, it seeks in the key's index."""
    columns = ", ".join(f"{_quote(model._meta.db_table)}.{_quote(name)}" for name in names)
    return RawSQL(f"({columns}) > ({', '.join(['%s'] * len(names))})", values, output_field=models.BooleanField())
