"""A report as an Excel workbook."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from apps.metrics.targets import flag_rule
from apps.reports.content import RESULT_COLUMNS, Report, metrics_in

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
WIDEST = 70
_FINDING_COLUMNS = {
    "study_code": "Study",
    "verdict": "Flag",
    "sentence": "Finding",
    "status": "Status",
    "owner": "Owner",
    "cause": "Cause",
    "note": "Latest note",
}

Sheet = tuple[str, Sequence[str], Iterable[Sequence[Any]]]


def write(report: Report) -> bytes:
    import xlsxwriter

    options = {"in_memory": True, "remove_timezone": True, "default_date_format": 'd mmm yyyy, hh:mm "UTC"'}
    with xlsxwriter.Workbook(content := io.BytesIO(), options) as book:
        heading = book.add_format({"bold": True, "bg_color": "#10263b", "font_color": "white"})
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "align": "left"})
        for name, header, lines in _sheets(report):
            sheet, rows = book.add_worksheet(name), list(lines)
            sheet.add_write_handler(str, _as_text)
            sheet.write_row(0, 0, header, heading)
            for at, row in enumerate(rows, 1):
                sheet.write_row(at, 0, row)
            for at, cells in enumerate(zip(header, *rows, strict=True)):
                width = max(
                    len(cell) if isinstance(cell, str) else 20 if isinstance(cell, datetime) else 9 for cell in cells
                )
                sheet.set_column(at, at, min(width + 4, WIDEST), wrapped if width > WIDEST else None)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(header) - 1)
    return content.getvalue()


def _as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Never a formula or a link. XlsxWriter would also take a string inside <r></r> for its own markup."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, column, text, *style) if text else 0


def _sheets(report: Report) -> Iterator[Sheet]:
    about = {"Made": report.made_at, "For": str(report.user), **report.facts}
    if report.behind:
        about["Results lag behind the data in"] = ", ".join(report.behind)
    if report.cut:
        about["SHA-256"] = report.cut.sha256
    about["Note"] = "A flag starts an investigation; it is not a verdict. Rates run from 0 to 1. Intervals are 95%."
    yield "About", (report.title, report.subtitle), about.items()
    if report.cut:
        signed = [(s.name, s.organization, s.at, s.get_meaning_display()) for s in report.cut.signatures.all()]
        yield "Signatures", ("Name", "Organization", "Signed", "Meaning"), signed
    findings = ([finding[key] for key in _FINDING_COLUMNS] for finding in report.findings)
    yield "Findings", list(_FINDING_COLUMNS.values()), findings
    headlines = (
        (
            report.codes[f.study_id],
            f.title,
            f.endpoint,
            f.basis_label,
            f.text,
            f.interval,
            f.n,
            f.target_text,
            f.verdict[1],
        )
        for f in report.figures
        if f.headline
    )
    yield (
        "Headlines",
        ("Study", "Metric", "Endpoint", "Basis", "Value", "95% interval", "n", "Target", "Verdict"),
        headlines,
    )
    yield "Results", RESULT_COLUMNS, report.results()
    methods = (
        (m.key, m.title, m.unit.name, m.definition, flag_rule(m), " ".join(m.references))
        for m in metrics_in({figure.metric for figure in report.figures})
    )
    yield "Methods", ("metric", "Title", "Unit", "Definition", "Flag", "Sources"), methods
