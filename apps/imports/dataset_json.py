"""CDISC Dataset-JSON 1.1, whole or a line to a row (NDJSON)."""

import json
from itertools import chain
from typing import Any

import numpy as np

from apps.imports import grids, limits
from apps.imports.grids import File, Grid
from apps.imports.separated import decode
from apps.records.sheet import Values, objects

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_NOT_IT = "This JSON is not CDISC Dataset-JSON 1.1, which has “columns” and “rows”. Other JSON goes to the API as rows."


def open_json(content: bytes) -> File:
    limits.check_cells(content.count(b","))
    limits.check_shape(content.count(b"[") + content.count(b"{") - 2 * limits.MAX_COLUMNS, 1)
    text = decode(content).strip()
    try:
        about, end = _DECODER.raw_decode(text)
        lines = [line for line in text[end:].replace("\r", "\n").split("\n") if line.strip()]
        rows = _DECODER.decode(f"[{','.join(lines)}]")
    except RecursionError:
        raise limits.refusal("This JSON is nested far deeper than a table.") from None
    except json.JSONDecodeError as error:
        raise limits.refusal(f"This JSON is damaged or cut short: {error.msg.lower()}. Export it again.") from None
    header = _header(about)
    rows = rows or about.get("rows", [])
    first = 2 if lines else 1
    if not isinstance(rows, list):
        raise limits.refusal(_NOT_IT)
    if about.get("records") not in (None, f"{len(rows)}", f"{len(rows)}.0"):
        raise limits.refusal(f"The file declares {about['records']} records and holds {len(rows)}. Export it again.")
    limits.check_shape(len(rows), len(header))
    for number, row in enumerate(rows, first):
        if row.__class__ is not list or len(row) != len(header):
            raise limits.refusal(f"Each row must be a list of {len(header)} values, one for each column.", number)
    table = objects(chain.from_iterable(rows), len(rows) * len(header)).reshape(len(rows), len(header))
    grid = Grid(header, list(map(_texts, table.T)), np.arange(first, first + len(rows)))
    return File.of("dataset-json", "CDISC Dataset-JSON", grid)


def _header(about: Any) -> list[str]:
    columns = about.get("columns") if isinstance(about, dict) else None
    if not isinstance(columns, list) or not all(
        isinstance(c, dict) and isinstance(c.get("name"), str) for c in columns
    ):
        raise limits.refusal(_NOT_IT)
    return [column["name"] for column in columns]


def _texts(values: Values) -> Values:
    kinds = set(map(type, values))
    if kinds & {list, dict}:
        raise limits.refusal("A cell of this file holds a list or an object. Dataset-JSON allows only plain values.")
    return values if kinds == {str} else objects(grids.texts(values))
