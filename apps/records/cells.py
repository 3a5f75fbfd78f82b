"""Turns the text of one cell into a value, or raises ValueError saying what would be right."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

Parser = Callable[[str], Any]

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_NAMED_DATE = re.compile(r"(\d\d?)[-/ ]?([a-z]{3,9})[-/ ]?(\d{4}|\d\d)")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_SPACING = re.compile(r"(?<![\d\s])\s+|\s+(?![\d\s])")
LARGEST_NUMBER = 1e15


def fold(label: str) -> str:
    """What two spellings of one label share: no case, and no spacing except between digits."""
    return " ".join(_SPACING.sub("", unicodedata.normalize("NFKC", label).casefold()).split())


def text(cell: str, max_length: int) -> str:
    if len(cell) > max_length:
        raise ValueError(f"Use at most {max_length:,} characters.")
    if _UNSTORABLE.search(cell):
        raise ValueError("Remove the control characters from this text.")
    return unicodedata.normalize("NFC", cell)


def number(cell: str) -> float:
    if not _NUMBER.fullmatch(cell):
        raise ValueError("Use a number, such as 12.5.")
    value = float(cell)
    if not math.isfinite(value) or abs(value) > LARGEST_NUMBER:
        raise ValueError(f"Use a number between {-LARGEST_NUMBER:g} and {LARGEST_NUMBER:g}.")
    return value + 0.0


def number_text(value: float) -> str:
    """The one spelling of a number that is stored as text."""
    return repr(value).removesuffix(".0")


def integer(cell: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,9}(\.0*)?", cell, re.ASCII):
        raise ValueError("Use a whole number, such as 2.")
    return int(float(cell))


def day(cell: str) -> date:
    if found := _ISO_DATE.fullmatch(cell):
        year, month, of_month = map(int, found.groups())
    elif (found := _NAMED_DATE.fullmatch(cell.lower())) and (month := _month(found[2])):
        of_month, year = int(found[1]), int(found[3])
        if len(found[3]) == 2:
            year += 2000 if year < 69 else 1900
    else:
        raise ValueError("Use a date such as 2008-06-30 or 30JUN08, which can't confuse the day with the month.")
    if not 1950 <= year <= 2100:
        raise ValueError("Use a year between 1950 and 2100.")
    try:
        return date(year, month, of_month)
    except ValueError:
        raise ValueError("The calendar has no such day. Check the day and the month.") from None


def _month(name: str) -> int:
    return next((number for number, month in enumerate(MONTHS, 1) if month.startswith(name)), 0)


def one_of(spellings: Mapping[str, Any], shown: Iterable[str]) -> Parser:
    """A parser for a fixed set of codes, which ignores case, spacing, hyphens and underscores."""

    def plain(spelling: str) -> str:
        return re.sub(r"(?<=[a-z])[_-](?=[a-z])", "", fold(spelling))

    known = {plain(spelling): value for spelling, value in spellings.items()}
    advice = f"Use one of: {', '.join(shown)}."

    def parse(cell: str) -> Any:
        if plain(cell) not in known:
            raise ValueError(advice)
        return known[plain(cell)]

    return parse


yes_no = one_of(
    dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False), ["yes", "no"]
)


def labels(cell: str) -> str:
    """A JSON array, or labels separated by commas, as the text that a `ListField` stores."""
    try:
        items = json.loads(cell, parse_int=str, parse_float=str) if cell.startswith("[") else cell.split(",")
    except (ValueError, RecursionError):
        items = None
    if items is None or len(items) > 50 or not all(isinstance(item, str) and item.strip() for item in items):
        raise ValueError("List at most 50 labels, separated by commas, with none empty.")
    if len({fold(item) for item in items}) < len(items):
        raise ValueError("List each label once.")
    return pack(text(item.strip(), 50) for item in items)


def pack(items: Iterable[str]) -> str:
    listed = list(items)
    return json.dumps(listed, ensure_ascii=False) if listed else ""


def unpack(stored: str) -> list[str]:
    return json.loads(stored) if stored else []
