"""Cells that say "missing" in words, as R, SAS and spreadsheets write them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from apps.records.cells import Parser
from apps.records.columns import Column
from apps.records.models import Record

MISSING = frozenset({"na", "n/a", "#n/a", "nan", "."})


def may_be_missing(model: type[Record], *names: str, **parsers: Parser) -> Mapping[str, Parser]:
    """Parsers for these columns that read NA as an empty cell, and anything else as the column would."""
    fields = {field.name: field for field in model._meta.fields}
    return {name: partial(_parse, Column.of(fields[name], parsers.get(name))) for name in (*names, *parsers)}


def _parse(column: Column, cell: str) -> Any:
    return column.default if cell.lower() in MISSING else column.parse(cell)
