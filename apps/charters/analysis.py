"""Time to sign the review charter, and who held the draft meanwhile."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from apps.charters.milestones import FIRST_VERSION, version_number
from apps.charters.models import Event
from apps.metrics.results import Detail, Output, Result
from apps.metrics.snapshot import Snapshot

SPONSOR, CRO = "Sponsor", "CRO"
NO_START = "The charter's agreed start is not recorded."
UNSIGNED = "Version 1.0 is not signed yet."


class Entry(NamedTuple):
    date: date
    event: str
    version: str


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]

    def all(self, event: Event) -> list[Entry]:
        return [entry for entry in self.entries if entry.event == event]

    def first(self, event: Event) -> date | None:
        return min((entry.date for entry in self.all(event)), default=None)

    @property
    def signed(self) -> date | None:
        return next((entry.date for entry in self.all(Event.SIGNED) if entry.version == FIRST_VERSION), None)

    @property
    def revisions(self) -> int:
        return sum((version_number(entry.version) or (0, 0)) > (1, 0) for entry in self.all(Event.SIGNED))

    @property
    def signature_missing(self) -> bool:
        """Whether the charter was surely signed, though nobody recorded when."""
        return not self.signed and bool(self.first(Event.LOCK) or self.revisions)


def compute(snapshot: Snapshot, today: date) -> Output:
    rows = snapshot["milestones"].itertuples()
    timeline = Timeline(sorted(Entry(row.date.date(), row.event, row.version) for row in rows))
    output = Output()
    if timeline.entries:
        _time_to_sign(output, timeline, today)
        _context(output, timeline)
    return output


def _time_to_sign(output: Output, timeline: Timeline, today: date) -> None:
    start, signed, cancelled = timeline.first(Event.START), timeline.signed, timeline.first(Event.CANCELLED)
    reason = UNSIGNED if start else NO_START
    if start and timeline.signature_missing:
        reason = "The date on which version 1.0 was signed is missing."
    elif start and cancelled:
        reason = "The study was cancelled before version 1.0 was signed."
    is_open = bool(start) and not signed and not timeline.signature_missing
    output.open_clock = is_open and not cancelled
    end = signed or ((cancelled or today) if is_open else None)
    weeks = (end - start).days / 7 if start and end and end >= start else None
    is_open &= weeks is not None
    _add(output, "charter_weeks", weeks if signed else None, reason, headline=not is_open, comparison="charter")
    if is_open:
        _add(output, "charter_open_weeks", weeks, headline=True, has_target=not cancelled, comparison="charter")
    periods = _periods(timeline, start, end) if start and end and weeks is not None else None
    if weeks is not None and periods is None:
        reason = "No draft is recorded as sent to the sponsor."
    for metric, holder in (("charter_sponsor_weeks", SPONSOR), ("charter_cro_weeks", CRO)):
        share = None if periods is None else sum((to - since).days for who, since, to in periods if who == holder) / 7
        _add(output, metric, share if signed else None, reason, comparison="charter")
        if is_open:
            _add(output, metric, share, reason, basis="open", has_target=False)
    if start and end and weeks:
        drawn = periods or [("", start, end)]
        columns = {
            "holder": [p[0] for p in drawn],
            "start": [str(p[1]) for p in drawn],
            "end": [str(p[2]) for p in drawn],
        }
        output.details.append(Detail("charter_periods", columns))


def _periods(timeline: Timeline, start: date, end: date) -> list[tuple[str, date, date]] | None:
    """Who held the draft from start to end, or None if no draft was sent."""
    drafts = [entry for entry in timeline.all(Event.SENT) if entry.date <= end]
    if not drafts:
        return None
    returned = {entry.version: entry.date for entry in timeline.all(Event.RETURNED)}
    with_sponsor = [(start, timeline.first(Event.PROTOCOL) or start)]
    for draft in drafts:
        # A draft that never came back is superseded by the next one.
        superseded = min((later.date for later in drafts if later.date > draft.date), default=end)
        with_sponsor.append((draft.date, returned.get(draft.version, superseded)))
    changes = sorted({start, end} | {day for span in with_sponsor for day in span if start < day < end})
    periods: list[tuple[str, date, date]] = []
    for since, to in pairwise(changes):
        holder = SPONSOR if any(taken <= since < given for taken, given in with_sponsor) else CRO
        if periods and periods[-1][0] == holder:
            since = periods.pop()[1]
        periods.append((holder, since, to))
    return periods


def _context(output: Output, timeline: Timeline) -> None:
    start, signed, protocol = timeline.first(Event.START), timeline.signed, timeline.first(Event.PROTOCOL)
    rounds = sum(not signed or entry.date <= signed for entry in timeline.all(Event.SENT))
    _add(output, "charter_review_rounds", rounds or None, "No draft is recorded as sent to the sponsor.")
    _add(output, "charter_revisions", timeline.revisions if signed or timeline.revisions else None, UNSIGNED)
    late = max((protocol - start).days, 0) if protocol and start else None
    _add(output, "protocol_late_days", late, "The protocol's arrival is not recorded." if start else NO_START)
    for metric, event in (
        ("signed_before_first_patient", Event.FIRST_PATIENT),
        ("signed_before_first_read", Event.FIRST_READ),
    ):
        happened = timeline.first(event)
        known = happened and (signed or (start and not timeline.signature_missing))
        reason = "The charter's dates are missing." if happened else f"“{event.label}” is not recorded."
        _add(output, metric, bool(signed and happened and signed <= happened) if known else None, reason)


def _add(output: Output, metric: str, value: float | None, reason: str = "", **labels: object) -> None:
    figure = {"reason": reason} if value is None else {"value": float(value), "n": 1, "method": "Calendar dates"}
    output.results.append(Result(metric, **figure, **labels))  # type: ignore[arg-type]
