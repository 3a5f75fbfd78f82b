"""How much one file may hold. Each limit is checked before the work that it bounds."""

from apps.records.problems import Rejected, problem

MAX_BYTES = 200 * 2**20
#: All that a zip, gzip or workbook unpacks to, and any one file in it.
MAX_UNPACKED = 2 * 10**9
MAX_MEMBER = 10**9
MAX_MEMBERS = 20_000
MAX_SHEETS = 100
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 40_000_000
#: Of XML elements.
MAX_DEPTH = 50
#: For a library that reads workbooks or SAS files.
MAX_MEMORY = 3 * 2**30
MAX_SECONDS = 120


def refusal(message: str, row: int | None = None) -> Rejected:
    return Rejected(problem(message, row))


def check_shape(rows: int, columns: int) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    _check(count, MAX_CELLS, "cells")


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise refusal(f"The file has more than {limit:,} {what}. Split it, or delete what isn't needed.")
