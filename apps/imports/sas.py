"""SAS transport files and sas7bdat datasets."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from apps.imports import grids, limits
from apps.imports.grids import File, Grid
from apps.imports.isolation import isolated
from apps.imports.separated import decode
from apps.records.sheet import Values, distinct, objects

XPT = b"HEADER RECORD*******LIB"
SAS7BDAT = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
_CARD = 80
_DAMAGED = "This SAS file is damaged or cut short. Export it again."

Packed = dict[str, tuple[Any, list[str]]]


def open_xpt(content: bytes) -> File:
    import pyreadstat

    if len(content) % _CARD:
        raise limits.refusal(_DAMAGED)
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise limits.refusal("This transport file holds several datasets. Export one to a file.")
    # The format doesn't name its encoding. Latin-1 hands over the bytes as they are.
    columns = isolated(partial(_read, partial(pyreadstat.read_xport, encoding="ISO-8859-1"), content), _DAMAGED)
    return File.of("xpt", "SAS transport (XPT)", _grid({n: (at, _decoded(u)) for n, (at, u) in columns.items()}))


def open_sas7bdat(content: bytes) -> File:
    import pyreadstat

    columns = isolated(partial(_read, pyreadstat.read_sas7bdat, content), _DAMAGED)
    return File.of("sas7bdat", "SAS dataset", _grid(columns))


def _read(read: Callable[..., Any], content: bytes) -> Packed:
    """Each column's distinct cells, and every row's index into them."""
    _, about = read(io.BytesIO(content), metadataonly=True, output_format="dict")
    count = _observations(content, about) if content.startswith(XPT) else about.number_rows or 0
    limits.check_shape(count, about.number_columns)
    columns, about = read(io.BytesIO(content), output_format="dict")
    packed = {}
    for name, values in columns.items():
        codes, uniques = distinct(objects(values))
        cells = grids.texts(uniques)
        if padded := re.fullmatch(r"Z(\d\d?)\.?0?", about.original_variable_types.get(name) or ""):  # Z3. shows 007
            cells = [cell.zfill(int(padded[1])) if cell.isdigit() else cell for cell in cells]
        packed[name] = codes.astype(np.int32), [*cells, ""]
    return packed


def _observations(content: bytes, about: Any) -> int:
    """Only blanks may follow the last whole row. Version 8 may also declare how many there are."""
    found = re.search(rb"HEADER RECORD\*{7}OBS(?:V[89] +HEADER RECORD!{7} *(\d{1,15}) )?", content)
    assert found
    count, rest = divmod(len(content) - found.start() - _CARD, sum(about.variable_storage_width.values()))
    if count < int(found[1] or 0) or rest >= _CARD or content[len(content) - rest :].strip(b" \0"):
        raise limits.refusal(_DAMAGED)
    return count


def _decoded(cells: list[str]) -> list[str]:
    joined = "\n".join(cell.replace("\n", " ") for cell in cells)
    decoded = cells if joined.isascii() else decode(joined.encode("latin-1")).split("\n")
    if len(decoded) != len(cells):
        raise limits.refusal(_DAMAGED)
    return decoded


def _grid(packed: Packed) -> Grid:
    columns: list[Values] = [objects(cells)[codes] for codes, cells in packed.values()]
    return Grid(list(map(str, packed)), columns, np.arange(1, len(columns[0]) + 1 if columns else 1))
