"""The leading zeros that an xlsx cell only displays, as when the number 7 is the subject 007.

The library that reads the cells gives no formats.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from defusedxml.ElementTree import fromstring, iterparse
from xlsxwriter.utility import xl_cell_to_rowcol

#: Two or more digits, with fixed text before or between them: 000, 00\-000, "S"000.
_PART = r""""[^"]*"|\\.|[-0 ]"""
_PADDING = re.compile(rf"(?:{_PART})*0(?:{_PART})*0")


def padded_cells(content: bytes) -> Iterator[tuple[str, int, int, str]]:
    """The sheet, row, column and format of each number that is displayed so."""
    book = zipfile.ZipFile(io.BytesIO(content))
    if not {"xl/styles.xml", "xl/workbook.xml"} <= set(book.namelist()):
        return
    styles = fromstring(book.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    padding = {str(at): code for at, code in enumerate(used) if _PADDING.fullmatch(code[:100])}
    if not padding:
        return
    targets = {link.get("Id"): link.get("Target") for link in fromstring(book.read("xl/_rels/workbook.xml.rels"))}
    for sheet in fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), "")
        if link not in targets:  # a macro's module is listed as a sheet
            continue
        for _, element in iterparse(book.open(str(PurePosixPath("/xl", targets[link]))[1:])):
            if element.tag.endswith("}row"):
                for cell in element:
                    if cell.get("s") in padding and cell.get("t", "n") == "n" and cell.get("r"):
                        yield sheet.get("name"), *xl_cell_to_rowcol(cell.get("r")), padding[cell.get("s")]
                element.clear()


def displayed(number: str, code: str) -> str:
    """A whole number's digits fill the format's zeros from the right, and the first takes any that are left."""
    if not number.isdigit():
        return number
    parts = re.findall(_PART, code)
    digits = number.zfill(parts.count("0"))
    extra = len(digits) - parts.count("0") + 1
    filling = iter([digits[:extra], *digits[extra:]])
    return "".join(next(filling) if part == "0" else part.strip('"\\') for part in parts)
