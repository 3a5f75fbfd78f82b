"""Excel and OpenDocument workbooks."""

import io
from collections import defaultdict
from functools import partial
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from apps.imports import archives, grids, limits, number_formats
from apps.imports.grids import File, Page, Records
from apps.imports.isolation import isolated

_FAILURE = (
    "This workbook is damaged, cut short or too large to open. Save it again as xlsx, "
    "without any stray cells far below or beside the table."
)


def open_workbook(content: bytes) -> File:
    sheets = isolated(partial(_sheets, content), _FAILURE)
    pages = [Page(name, partial(grids.from_records, records), hidden) for name, hidden, records in sheets]
    return File("workbook", "Workbook", pages)


def _sheets(content: bytes) -> list[tuple[str, bool, Records]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise limits.refusal("This workbook has a password. Save a copy without one.") from None
    listed = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if len(listed) > limits.MAX_SHEETS:
        raise limits.refusal(f"The workbook has more than {limits.MAX_SHEETS} sheets. Save the one that you need.")
    padded = defaultdict(list)
    for name, *cell in number_formats.padded_cells(content) if content.startswith(archives.ZIP) else ():
        padded[name].append(cell)
    sheets, cells = [], 0
    has_merges = content[30:38] != b"mimetype"  # the library gives none for OpenDocument, which begins so
    for about in listed:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
        if sheet.end:
            height, width = sheet.end[0] + 1, sheet.end[1] + 1
            cells += height * width
            limits.check_shape(height, width)
            limits.check_cells(cells)
            records = _records(sheet, has_merges, padded[about.name])
            sheets.append((about.name, about.visible != SheetVisibleEnum.Visible, records))
    return sheets


def _records(sheet: CalamineSheet, has_merges: bool, padded: list[Any]) -> Records:
    records = [
        [cell if cell.__class__ is str else _text(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for row, column, code in padded:
        if row < len(records) and column < len(records[row]):
            records[row][column] = number_formats.displayed(records[row][column], code)
    # A cell merged down several rows, such as a subject beside its visits, belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for record in records[top + 1 : bottom + 1]:
            if left < len(record):
                record[left] = records[top][left]
    return records


def _text(cell: Any) -> str:
    """A formula's error, such as #REF!, is not an empty cell."""
    return cell.value if cell.__class__ is CellError else grids.as_text(cell)
