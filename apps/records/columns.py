"""A dataset's columns, derived from its model's fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst

from apps.records import cells
from apps.records.models import ListField

_KINDS: list[tuple[type, str, cells.Parser]] = [
    (ListField, "list", cells.labels),
    (models.DateField, "date", cells.day),
    (models.BooleanField, "boolean", cells.yes_no),
    (models.IntegerField, "integer", cells.integer),
    (models.FloatField, "number", cells.number),
]


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    help: str
    kind: str  # text, choice, list, date, boolean, integer or number
    required: bool
    default: Any
    choices: dict[str, str]
    parse: cells.Parser

    @classmethod
    def of(cls, field: models.Field, parser: cells.Parser | None = None) -> Column:
        choices = {value: str(label) for value, label in field.flatchoices}
        kind, parse = _kind(field, choices)
        return cls(
            name=field.name,
            label=capfirst(str(field.verbose_name)),
            help=str(field.help_text),
            kind=kind,
            required=not field.blank and not field.has_default(),
            default=field.get_default(),
            choices=choices,
            parse=parser or parse,
        )

    def to_json(self, value: Any) -> Any:
        return cells.unpack(value) if self.kind == "list" else value

    def to_cell(self, value: Any) -> str:
        """Text that parses back to the value."""
        if self.kind == "list":
            items = cells.unpack(value)
            return value if any("," in item or item.startswith("[") for item in items) else ", ".join(items)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return cells.number_text(value)
        return "" if value is None else str(value)

    def to_cells(self, values: Sequence[Any]) -> Sequence[str]:
        if self.kind in ("text", "choice"):
            return values
        return list(map({value: self.to_cell(value) for value in set(values)}.__getitem__, values))

    def to_words(self, value: Any) -> str:
        return day_words(value) if isinstance(value, date) else self.choices.get(value) or self.to_cell(value)


def day_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _kind(field: models.Field, choices: dict[str, str]) -> tuple[str, cells.Parser]:
    is_text = isinstance(field, models.CharField | models.TextField)
    if (is_text and field.null) or (choices and not is_text):
        raise TypeError(f"{field}: text is never null, and only text has choices.")
    if choices:
        spellings = {label: value for value, label in choices.items()} | {value: value for value in choices}
        return "choice", cells.one_of(spellings, choices)
    for field_class, kind, parse in _KINDS:
        if isinstance(field, field_class):
            return kind, partial(_validated, field, parse) if field._validators else parse  # type: ignore[attr-defined]
    if not is_text:
        raise TypeError(f"{field}: a column is text, a list, a date, a boolean, an integer or a float.")
    return "text", partial(cells.text, max_length=field.max_length or 2000)


def _validated(field: models.Field, parse: cells.Parser, cell: str) -> Any:
    value = parse(cell)
    try:
        field.run_validators(value)
    except ValidationError as error:
        raise ValueError(" ".join(error.messages)) from None
    return value
