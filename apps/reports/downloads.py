"""The views that give a report as a file."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from apps.accounts.permissions import signed_in
from apps.records import datasets, listing
from apps.records.downloads import attachment, csv_response
from apps.reports import content, cuts, document, summaries, trail, workbook
from apps.reports.content import Report
from apps.studies.access import Access, study_view

FORMATS = ("html", "xlsx", "csv")


def portfolio_report(request: HttpRequest, extension: str) -> HttpResponse:
    report = content.of_portfolio(signed_in(request), summaries.filters_in(request.GET))
    return _file(report, extension, lambda: document.of_portfolio(report))


@study_view
def study_report(request: HttpRequest, access: Access, extension: str, cut_id: int | None = None) -> HttpResponse:
    cut = None if cut_id is None else cuts.cut_of(access, cut_id)
    report = content.of_study(access, cut, content.WHOLE_STUDY if extension == "html" else content.EVERYTHING)
    return _file(report, extension, lambda: document.of_study(report, access))


def _file(report: Report, extension: str, html: Callable[[], str]) -> HttpResponse:
    if extension == "csv":
        return csv_response(report.file_name, content.RESULT_COLUMNS, report.results())
    if extension == "xlsx":
        return attachment(f"{report.file_name}.xlsx", workbook.CONTENT_TYPE, workbook.write(report))
    return attachment(f"{report.file_name}.html", "text/html; charset=utf-8", html().encode())


@study_view
def cut_rows(request: HttpRequest, access: Access, cut_id: int, name: str) -> HttpResponse:
    cut, dataset = cuts.cut_of(access, cut_id), datasets.named(name)
    cells = listing.as_cells(dataset, listing.matching(access, dataset, {}, cut.version, whole=True))
    return csv_response(f"{access.study.code} {cut} {name}", dataset.columns, cells)


@study_view
def trail_csv(request: HttpRequest, access: Access) -> HttpResponse:
    entries = trail.entries(access, trail.index(access, request.GET.get("kind", "")))
    rows = ((entry.at.isoformat(), *entry[1:]) for entry in entries)
    return csv_response(f"{access.study.code} audit trail", trail.Entry._fields, rows)
