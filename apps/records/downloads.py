"""CSV that is safe to open in a spreadsheet."""

import base64
import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import SafeString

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
    return attachment(f"{name}.csv", "text/csv; charset=utf-8", csv_bytes(header, rows))


def csv_link(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> SafeString:
    """A URL that holds the file itself, so that it also works in a saved report."""
    return SafeString(f"data:text/csv;base64,{base64.b64encode(csv_bytes(header, rows)).decode()}")


def csv_bytes(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> bytes:
    parts = [codecs.BOM_UTF8]  # which tells Excel that it is UTF-8
    remaining = chain([list(header)], rows)
    while piece := list(islice(remaining, 2000)):
        # Most tables hold no formula, and few distinct cells to prove it by.
        texts = [cell for cell in _distinct(piece) if isinstance(cell, str)]
        risky = any(inert(cell) is not cell for cell in filter(_FORMULA.match, texts))
        csv.writer(text := io.StringIO()).writerows((map(inert, row) for row in piece) if risky else piece)
        parts.append(text.getvalue().encode())
    return b"".join(parts)


def _distinct(rows: list[Sequence[Any]]) -> Iterable[Any]:
    try:
        return set(chain.from_iterable(rows))
    except TypeError:  # a cell that can't be hashed
        return chain.from_iterable(rows)
