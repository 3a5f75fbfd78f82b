"""Exports and reports, against a bare read of the same rows written out by the format's library."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import xlsxwriter

from apps.metrics.figures import PUBLIC
from apps.reads.datasets import READS
from bench.measure import SizedRow, sized_heading, timed
from bench.trials import EDITOR, connect
from bench.visitor import Visitor
from tests.servers import Portal

Rows = list[tuple[Any, ...]]
_RESULT = [name for name in PUBLIC if name != "band"]
_RESULTS = (
    f"""SELECT "{'", "'.join(_RESULT)}" FROM metrics_resultrow JOIN metrics_run ON run_id = metrics_run.id"""
    " WHERE is_current AND study_id = %d"
)
_READS = f"SELECT {', '.join(READS.columns)} FROM reads_read WHERE study_id = %d ORDER BY {', '.join(READS.key)}"


def as_csv(rows: Rows) -> None:
    csv.writer(io.StringIO()).writerows(rows)


def as_json(rows: Rows) -> None:
    json.dumps([dict(zip(_RESULT, row, strict=True)) for row in rows])


def as_workbook(rows: Rows) -> None:
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)


#: Each download's path, and its floor's query and writer.
DOWNLOADS: dict[str, tuple[str, str, Callable[[Rows], None]]] = {
    "Reads as CSV": ("/studies/%d/data/reads.csv", _READS, as_csv),
    "Every result as CSV": ("/studies/%d/results.csv", _RESULTS, as_csv),
    "Every result over the API": ("/api/v1/studies/%d/results/", _RESULTS, as_json),
    "Excel report": ("/studies/%d/reports/report.xlsx", _RESULTS, as_workbook),
    "HTML report": ("/studies/%d/reports/report.html", _RESULTS, as_csv),
}


def table(database: str, portal: Portal, studies: Sequence[int]) -> Iterator[str]:
    visitor = Visitor(portal, EDITOR)
    yield sized_heading(f"Downloads, {database}")
    with connect(portal) as connection:

        def bare(query: str, write: Callable[[Rows], None]) -> None:
            write(connection.execute(query).fetchall())

        for name, (path, query, write) in DOWNLOADS.items():
            row = SizedRow(name)
            for study in studies:
                row.add(min(visitor.times(path % study, 3)[0]))
            yield row.against(timed(partial(bare, query % studies[1], write)))
