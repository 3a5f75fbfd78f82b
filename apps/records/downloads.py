"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?")


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def attachment(name: str, content_type: str, content: bytes = b"") -> HttpResponse:
    disposition = content_disposition_header(True, re.sub(r"[^\w. -]+", "_", name))
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


def csv_response(name: str, header: Iterable[str], rows: Iterable[Sequence[Any]]) -> HttpResponse:
    response = attachment(
        f"{name}.csv", "text/csv; charset=utf-8", "\ufeff".encode()
    )  # the mark tells Excel it is UTF-8
    writer = csv.writer(response)
    writer.writerow(map(inert, header))
    writer.writerows(map(inert, row) for row in rows)
    return response
