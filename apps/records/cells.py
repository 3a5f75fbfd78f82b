"""Turns the text of one cell into a value, or raises ValueError saying what would be right."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

Parser = Callable[[str], Any]

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME = r"(?:(?:[t :_]|, | at )\d\d?(?::\d\d){0,2}(?:\.\d+)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})", r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(_WEEKDAY + spelling + _TIME, re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]{3,9})[-/.](?P<day>\d\d?)",
        r"(?P<year>19\d\d|20\d\d)(?P<month>0\d|1[012])(?P<day>\d\d)",
        rf"{_DAY}(?:[-/. ]|\. | of )?{_MONTH}[-/., ]{{0,2}}{_YEAR}",
        rf"{_MONTH}[-/. ]{{1,2}}{_DAY}[-/, ]{{1,2}}{_YEAR}",
    )
]
#: With hyphens the year must be in full, since 26-02-03 could begin with it.
_EITHER_DATE = re.compile(rf"(\d\d?)(?:[/.] ?|-(?=\d\d?-\d{{4}}))(\d\d?)[-/.] ?(\d{{4}}|\d\d){_TIME}", re.ASCII)
_PARTIAL_DATE = re.compile(
    r"(19|20)\d\d(-(0[1-9]|1[012])(-(-|unk?|uk|xx))?|---\d\d|-(unk?|uk|xx)-(unk?|uk|xx))?|--\d\d-\d\d"
    r"|(unk?|uk|xx)[-/ ]?([a-z]{2,3}|\d\d)[-/ ]?\d{4}"
)
#: For each decimal mark, a number with thousands grouped by the other mark, a space or an apostrophe.
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d+)?(?:[eE][+-]?\d+)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}
_SIGNS = str.maketrans("−\xa0\u202f\u2009０１２３４５６７８９．－", "-   0123456789.-")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_SPACING = re.compile(r"(?<![\d\s])\s+|\s+(?![\d\s])")
LARGEST_NUMBER = 1e15
_LONGEST_NUMBER = 400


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
    if len(cell) > _LONGEST_NUMBER:
        raise ValueError("Use a number, such as 12.5.")
    if not _NUMBER.fullmatch(cell):
        readings = set(_number_readings(cell).values())
        if len(readings) > 1:
            raise ValueError(f"This could be {' or '.join(sorted(readings))}. Write the one that you mean.")
        if not readings:
            raise ValueError("Use a number, such as 12.5.")
        cell = readings.pop()
    value = float(cell)
    if not math.isfinite(value) or abs(value) > LARGEST_NUMBER:
        raise ValueError(f"Use a number between {-LARGEST_NUMBER:g} and {LARGEST_NUMBER:g}.")
    return value + 0.0


def _number_readings(cell: str) -> dict[str, str]:
    """The number written plainly, for each decimal mark with which it makes sense."""
    cell = cell.translate(_SIGNS)
    found = {mark: written for mark, pattern in _WRITTEN.items() if (written := pattern.fullmatch(cell))}
    plain = {mark: cell.replace(written[1] or " ", "").replace(",", ".") for mark, written in found.items()}
    return {mark: text for mark, text in plain.items() if _NUMBER.fullmatch(text)}


def decimal_mark(cell: str) -> str:
    """The decimal mark that this number proves its column to use, or ""."""
    readings = _number_readings(cell[:_LONGEST_NUMBER])
    return next(iter(readings)) if len(readings) == 1 else ""


def number_text(value: float) -> str:
    """The one spelling of a number that is stored as text."""
    return repr(value).removesuffix(".0")


def integer(cell: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,9}(\.0*|,00?)?", cell, re.ASCII):
        raise ValueError("Use a whole number, such as 2.")
    return int(float(cell.replace(",", ".")))


def day(cell: str) -> date:
    spelled = " ".join(cell[:100].lower().split())
    for pattern in _DATES:
        if (found := pattern.fullmatch(spelled)) and (found["month"].isdigit() or _month(found["month"])):
            return _date(found["year"], found["month"], found["day"])
    days = set(day_readings(spelled).values())
    if len(days) == 1:
        return days.pop()
    if days:
        raise ValueError("This could give the day or the month first. Use a date such as 2008-06-30 or 30JUN08.")
    if either := _EITHER_DATE.fullmatch(spelled):
        return _date(either[3], either[2], either[1])
    if is_partial_day(spelled):
        raise ValueError("Give the whole date, with its day, such as 2008-06-30.")
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", spelled):
        raise ValueError(
            "This looks like a spreadsheet's count of days. Format the column as dates, and save it again."
        )
    raise ValueError("Use a date such as 2008-06-30 or 30JUN08, which can't confuse the day with the month.")


def day_readings(cell: str) -> dict[str, date]:
    """For a date such as 03/02/2026, the day that it is in each order, `dmy` or `mdy`, in which it is one."""
    readings = {}
    if found := _EITHER_DATE.fullmatch(" ".join(cell[:100].lower().split())):
        for order, month, of_month in (("dmy", found[2], found[1]), ("mdy", found[1], found[2])):
            with suppress(ValueError):
                readings[order] = _date(found[3], month, of_month)
    return readings


def is_partial_day(cell: str) -> bool:
    """Whether it leaves the day unknown, as SDTM's 2014-02 and an EDC's UN FEB 2014 do."""
    return bool(_PARTIAL_DATE.fullmatch(cell.strip().lower()))


def _date(year: str, month: str, of_month: str) -> date:
    full_year = int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900)
    if not 1950 <= full_year <= 2100:
        raise ValueError("Use a year between 1950 and 2100.")
    try:
        return date(full_year, int(month) if month.isdigit() else _month(month), int(of_month))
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
