"""The milestones dataset, and the orders in which its events can happen."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from typing import Any

from django.utils import timezone

from apps.charters.models import Event, Milestone
from apps.records import cells
from apps.records.change import Change
from apps.records.columns import day_words
from apps.records.datasets import Dataset
from apps.records.sheet import Sheet
from apps.records.store import Stored

FIRST_VERSION = "1.0"
#: The first event of each pair can't come after the second.
ORDER = [
    (Event.START, Event.SIGNED),
    (Event.START, Event.LOCK),
    (Event.START, Event.CANCELLED),
    (Event.FIRST_PATIENT, Event.FIRST_READ),
    (Event.FIRST_PATIENT, Event.LOCK),
    (Event.FIRST_READ, Event.LOCK),
]
SAME_VERSION_ORDER = [(Event.SENT, Event.RETURNED), (Event.SENT, Event.SIGNED), (Event.RETURNED, Event.SIGNED)]


def parse_version(cell: str) -> str:
    if found := re.fullmatch(r"(?:v|version)?\s*(\d{1,4})(?:[.,](\d{1,4}))?", cell, re.IGNORECASE | re.ASCII):
        minor = found[2] if found[2] and int(found[2]) else "0"
        return f"{int(found[1])}.{minor}"
    return cells.text(cell, 20)


def version_number(version: str) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d+)\.(\d+)", version, re.ASCII)
    return (int(found[1]), int(found[2])) if found else None


def describe(event: str, version: str) -> str:
    return f"{Event(event).label} ({version})" if version else Event(event).label


def _normalize(sheet: Sheet, stored: Stored) -> None:
    sheet.set("version", FIRST_VERSION, (sheet["event"] == Event.SIGNED.value) & sheet.empty("version"))


def _check(change: Change) -> None:
    rows = list(change.after.itertuples())
    if len(rows) > 500:
        change.reject(rows[-1], "event", "A study holds at most 500 milestones.")
        return
    tomorrow = timezone.localdate() + timedelta(1)  # it may already be tomorrow where the user is
    sent = {row.version for row in rows if row.event == Event.SENT}
    for row in rows:
        if row.row and row.date > tomorrow and row.event != Event.START:
            change.reject(row, "date", "This date is in the future. Enter a milestone once it has happened.")
        if row.event == Event.SIGNED and version_number(row.version) is None:
            change.reject(row, "version", "Give a signed charter's version as a number, such as 1.0.")
        if row.event == Event.RETURNED and row.version not in sent:
            lacking = f"“{describe(row.event, row.version)}” needs “{describe(Event.SENT, row.version)}” too."
            change.reject(row, "version", lacking)
    for earlier, later in _ordered_pairs(rows):
        if earlier.date > later.date:
            wrong, other, side = (later, earlier, "after") if later.row else (earlier, later, "before")
            message = (
                f"“{describe(wrong.event, wrong.version)}” must be on or {side} "
                f"“{describe(other.event, other.version)}”, which is {day_words(other.date)}."
            )
            change.reject(wrong, "date", message)


def _ordered_pairs(rows: list[Any]) -> Iterator[tuple[Any, Any]]:
    for earlier, later in product(rows, rows):
        events = (earlier.event, later.event)
        if (events in SAME_VERSION_ORDER and earlier.version == later.version) or (
            events in ORDER and earlier.date == min(row.date for row in rows if row.event == earlier.event)
        ):
            yield earlier, later
        elif later.event == Event.SIGNED and earlier.event in (Event.SIGNED, Event.SENT):
            numbers = version_number(earlier.version), version_number(later.version)
            if not (numbers[0] and numbers[1]) or numbers[0] >= numbers[1]:
                continue
            # 1.05 may come before 1.1, so within one major version only x.0 is surely the first.
            if numbers[0][0] < numbers[1][0] or not numbers[0][1]:
                yield earlier, later


MILESTONES = Dataset(
    name="milestones",
    title="Milestones",
    noun="milestone",
    about="The dates of the review charter and of the study around it.",
    model=Milestone,
    parsers={"version": parse_version},
    normalize=_normalize,
    check=_check,
)
