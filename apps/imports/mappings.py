"""The `mapping` that says how a file's columns, codes and notation become a dataset's."""

import json
from collections.abc import Collection
from typing import Any

from apps.imports.registry import registered
from apps.records import cells
from apps.records.datasets import Dataset
from apps.records.problems import Rejected, problem

Mapping = dict[str, Any]
MAX_LENGTH = 500_000
#: The answers to a file's questions, with those allowed where they are fixed.
ANSWERS = {
    "sheet": (),
    "study": (),
    "date_order": ("dmy", "mdy"),
    "decimal": (".", ","),
    "swapped": ("yes", "no"),
    "nodes": ("none", "unknown"),
}
PARTS = ("columns", "constants", "codes", "wide", *ANSWERS)


def validate(given: Any, dataset: Dataset) -> Mapping:
    """A clean mapping from a dict, JSON text or None, without its empty parts."""
    if isinstance(given, str | bytes):
        try:
            given = json.loads(given) if given.strip() else None
        except (ValueError, RecursionError):
            raise _fault("must be valid JSON") from None
    clean: Mapping = {}
    for part, value in _object({} if given is None else given, "", PARTS).items():
        if value not in (None, "", {}):
            clean[part] = _answer(part, value) if part in ANSWERS else _part(part, value, dataset)
    if both := [name for name in clean.get("constants", ()) if clean.get("columns", {}).get(name)]:
        raise _fault(f"gives “{both[0]}” both a column and a constant. Keep one")
    if len(json.dumps(clean)) > MAX_LENGTH:
        raise _fault(f"must be at most {MAX_LENGTH:,} characters long")
    return clean


def _part(part: str, value: Any, dataset: Dataset) -> dict[str, Any]:
    shape = registered().shapes.get(dataset.name)
    if part == "wide":
        if not shape:
            raise _fault(f"has “wide”, but {dataset.name} have no wide layout")
        fixable = [name for name in dataset.columns if name != shape.into]
        return {title: _texts(fixed, f"wide.{title}", fixable) for title, fixed in _object(value, part).items()}
    if part == "codes":
        for key in _object(value, part):
            name, colon, _ = key.partition(":")
            if name not in dataset.columns or (colon and not (shape and shape.scope and name == shape.into)):
                raise _fault(f"has codes for “{key}”. Use one of: {', '.join(dataset.columns)}")
        return {key: _texts(codes, f"codes.{key}") for key, codes in value.items()}
    return _texts(value, part, dataset.columns)


def _answer(part: str, value: Any) -> str:
    answer = _text(value, part)
    if ANSWERS[part] and answer not in ANSWERS[part]:
        raise _fault(f"must give “{part}” as {' or '.join(f'“{allowed}”' for allowed in ANSWERS[part])}")
    return answer


def _object(value: Any, place: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _fault(f"must give “{place}” as an object" if place else "must be a JSON object")
    for key in value:
        _text(key, place or "a key")
        if keys is not None and key not in keys:
            raise _fault(f"has an unknown key, “{place + '.' if place else ''}{key}”. Use: {', '.join(keys)}")
    return value


def _texts(value: Any, place: str, keys: Collection[str] | None = None) -> dict[str, str]:
    return {str(key): _text(item, f"{place}.{key}") for key, item in _object(value, place, keys).items()}


def _text(value: Any, place: str) -> str:
    if isinstance(value, list | dict):
        raise _fault(f"must give “{place}” as text")
    text = "" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)
    try:
        cells.text(text, 500)
    except ValueError as error:
        raise _fault(f"has bad text in “{place}”. {str(error).rstrip('.')}") from None
    return text


def _fault(fault: str) -> Rejected:
    return Rejected(problem(f"The mapping {fault}.", column="mapping"))
