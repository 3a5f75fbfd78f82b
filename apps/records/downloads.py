"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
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
    text = io.StringIO()
    writer = csv.writer(text)
    remaining = chain([list(header)], rows)
    while piece := list(map(tuple, islice(remaining, 5000))):
        # Most tables hold no formula, and few distinct cells to prove it by.
        risky = any(inert(cell) is not cell for cell in _distinct(piece))
        writer.writerows((map(inert, row) for row in piece) if risky else piece)
    # The mark tells Excel that it is UTF-8.
    return attachment(f"{name}.csv", "text/csv; charset=utf-8", text.getvalue().encode("utf-8-sig"))


def _distinct(rows: list[tuple[Any, ...]]) -> Iterable[Any]:
    try:
        return set(chain.from_iterable(rows))
    except TypeError:  # a cell that can't be hashed
        return chain.from_iterable(rows)
