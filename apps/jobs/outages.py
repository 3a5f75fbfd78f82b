"""Telling a database or disk that is unavailable from a fault in our own code."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

#: Prefixes of PostgreSQL's SQLSTATEs: connection lost, standby, deadlock, no disk or connection left, shutdown
#: and I/O error. Running out of memory is left out, since a job may do that every time.
_POSTGRESQL = ("08", "25006", "25P03", "40", "53000", "53100", "53300", "57P", "58030")
_SQLITE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_outage(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, will pass by itself once the database and its disk are back."""
    return error is not None and (_says_outage(error) or is_outage(error.__context__))


def _says_outage(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    # OperationalError alone says little: both drivers also raise it for a statement that can never work.
    if code := getattr(error, "sqlite_errorcode", None):
        return code & 0xFF in _SQLITE
    if state := getattr(error, "sqlstate", None):
        return state.startswith(_POSTGRESQL)
    # psycopg has no SQLSTATE when the server didn't answer.
    unanswered = getattr(error.__cause__, "sqlstate", "") is None
    return isinstance(error, OperationalError | InterfaceError) and unanswered
