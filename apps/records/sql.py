"""The hand-written SQL: bulk appends, and reads that skip the ORM's per-row work."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import psycopg
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL

_quote = connection.ops.quote_name
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9 _.-]*")
_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_COPY_SPECIAL = re.compile(r"[\\\t\n\r]")
_ROWS_A_STATEMENT, _ROWS_A_PIECE = 100, 2_000
_MOST_PARAMETERS = 999  # in SQLite before 3.32

# A study has few distinct days, and Django's converter would parse each cell anew.
sqlite3.register_converter("date", lru_cache(2**14)(lambda cell: date.fromisoformat(cell.decode())))


def append(model: type[models.Model], columns: Mapping[str, Any], **constants: Any) -> None:
    """Insert a row for each entry of the equally long `columns`, which are named as in the database."""
    varying = {name: np.asarray(values, dtype=object) for name, values in columns.items()}
    count = len(next(iter(varying.values())))
    if not count:
        return
    # Work done for each cell is most of the cost, so a column with one plain value is written out once.
    for name, values in list(varying.items())[1:]:
        if _literal(values[0]) and values[-1] == values[0] and np.equal(values, values[:1]).all():
            constants[name] = varying.pop(name)[0]
    constants = {name: value for name, value in constants.items() if value is not None}  # no column has a default
    for name in [name for name, value in constants.items() if not _literal(value)]:
        varying[name] = np.full(count, constants.pop(name), dtype=object)
    target = f"{_quote(model._meta.db_table)} ({', '.join(map(_quote, [*varying, *constants]))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        write = _copy if connection.vendor == "postgresql" else _insert
        write(cursor, target, list(varying.values()), list(constants.values()))


def _insert(cursor: Any, target: str, varying: list[np.ndarray], constants: list[Any]) -> None:
    """Many rows to a statement, since SQLite updates the table's id counter once for each statement."""
    row = f"({', '.join([*['%s'] * len(varying), *map(_literal, constants)])})"
    cells = np.column_stack(varying)
    most = min(_ROWS_A_STATEMENT, _MOST_PARAMETERS // len(varying))
    whole = len(cells) - len(cells) % most
    for part, size in ((cells[:whole], most), (cells[whole:], 1)):
        statement = f"INSERT INTO {target} VALUES {', '.join([row] * size)}"
        cursor.executemany(statement, map(np.ndarray.tolist, part.reshape(-1, size * len(varying))))


def _copy(cursor: Any, target: str, varying: list[np.ndarray], constants: list[Any]) -> None:
    """In pieces, so that the server stores one while the next is put together."""
    ending = "".join("\t" + _literal(value).strip("'") for value in constants)
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for start in range(0, len(varying[0]), _ROWS_A_PIECE):
            piece = [values[start : start + _ROWS_A_PIECE].tolist() for values in varying]
            texts = list(map(_copy_texts, piece))
            if all(texts):
                copy.write(f"{ending}\n".join(map("\t".join, zip(*texts, strict=True))) + f"{ending}\n")
            else:
                for row in zip(*piece, strict=True):
                    copy.write_row([*row, *constants])


def _copy_texts(values: list[Any]) -> list[str]:
    """The values as COPY spells them, or nothing if only the driver knows how."""
    with suppress(TypeError):  # not all of them are text
        if not _COPY_SPECIAL.search("".join(values)):
            return values
    if set(map(type, values)) - {str, int, float, bool, date, type(None)}:
        return []
    return list(map({value: _copy_text(value) for value in set(values)}.__getitem__, values))


def _copy_text(value: Any) -> str:
    return "\\N" if value is None else str(value).translate(_COPY_ESCAPES)


def _literal(value: Any) -> str:
    """SQL for a value that needs no escaping, or else ""."""
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(int(value))
    return f"'{value}'" if isinstance(value, str) and _PLAIN_TEXT.fullmatch(value) else ""


def set_bytes(row: models.Model, name: str, content: bytes) -> None:
    """Django would send PostgreSQL a file as hex inside the statement, at several times its size and its time."""
    setattr(row, name, content)
    if connection.vendor != "postgresql":
        row.save(update_fields=[name])
        return
    statement: Any = f"UPDATE {_quote(row._meta.db_table)} SET {_quote(name)} = %s WHERE id = %s"
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(statement, [content, row.pk])


def pieces(rows: models.QuerySet, names: Sequence[str]) -> Iterator[list[tuple[Any, ...]]]:
    """The named columns as plain Python values, with None for NULL, some rows at a time."""
    try:
        statement = rows.values_list(*names).query.sql_with_params()
    except EmptyResultSet:
        return
    with connection.cursor() as cursor:
        cursor.execute(*statement)
        while piece := cursor.fetchmany(_ROWS_A_PIECE):
            yield piece


def tuples(rows: models.QuerySet, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return chain.from_iterable(pieces(rows, names))


def fetch(rows: models.QuerySet, names: Sequence[str]) -> pd.DataFrame:
    cells = np.fromiter(chain.from_iterable(tuples(rows, names)), object).reshape(-1, len(names))
    return pd.DataFrame(cells, columns=names, dtype=object, copy=False)


def in_index_order(rows: models.QuerySet) -> list[Any]:
    """A page of rows in key order. PostgreSQL takes a new study for a small one, and would sort it all."""
    if connection.vendor != "postgresql":
        return list(rows)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_sort = off")
        return list(rows)


def after(model: type[models.Model], names: Sequence[str], values: Sequence[Any]) -> RawSQL:
    """A filter for the rows that sort after `values`. As a row comparison, it seeks in the key's index."""
    columns = ", ".join(f"{_quote(model._meta.db_table)}.{_quote(name)}" for name in names)
    return RawSQL(f"({columns}) > ({', '.join(['%s'] * len(names))})", values, output_field=models.BooleanField())
