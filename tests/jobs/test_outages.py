"""The errors here come from the real drivers, since what they raise is the thing in doubt."""

import sqlite3

import pytest
from django.db import DatabaseError, connection, transaction
from django.db.utils import ConnectionHandler

from apps.jobs.outages import is_outage
from tests.servers import free_port

pytestmark = pytest.mark.django_db


def database(engine, **settings):
    return ConnectionHandler({"default": {"ENGINE": f"django.db.backends.{engine}", **settings}})["default"]


def error_of(on, *statements):
    for statement in statements[:-1]:
        on.cursor().execute(statement)
    with pytest.raises(DatabaseError) as raised:
        on.cursor().execute(statements[-1])
    return raised.value


def test_a_postgresql_that_is_not_there():
    assert is_outage(error_of(database("postgresql", NAME="none", HOST="127.0.0.1", PORT=free_port()), "SELECT 1"))


def test_a_full_sqlite_file(tmp_path):
    small = database("sqlite3", NAME=tmp_path / "db")
    assert is_outage(error_of(small, "PRAGMA max_page_count=2", "CREATE TABLE t AS SELECT zeroblob(99999)"))


def test_a_locked_sqlite_file(tmp_path):
    writer = sqlite3.connect(tmp_path / "db")
    writer.execute("BEGIN IMMEDIATE")
    assert is_outage(error_of(database("sqlite3", NAME=tmp_path / "db", OPTIONS={"timeout": 0}), "BEGIN IMMEDIATE"))


@pytest.mark.parametrize("statement", ["SELECT * FROM missing", "SELECT " + ", ".join(["1"] * 3000)], ids=len)
def test_a_statement_that_can_never_work_is_our_own_fault(statement):
    with transaction.atomic():
        assert not is_outage(error_of(connection, statement))
        transaction.set_rollback(True)


def test_ordinary_errors_are_our_own_fault():
    assert not any(map(is_outage, [ValueError(), FileNotFoundError(2, "missing"), None]))
