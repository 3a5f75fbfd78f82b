"""Checks across reads, adjudications and reader slots, whichever of the three is being written."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from apps.reads.models import Role
from apps.reads.scales import UNITS
from apps.records.change import Change
from apps.records.problems import problem

_COLUMNS = ["endpoint", *UNITS.values()]


def check_adjudications(change: Change) -> None:
    subjects = set(change.written["subject"])
    reads, slots = (_stored(change, name, subjects) for name in ("reads", "reader_slots"))
    for row, readers in _unfounded(change.written, reads, slots):
        if readers:
            advice = f"Name one of this case's primary readers ({', '.join(sorted(readers))}), or nobody for neither."
            change.reject(row, "chosen", advice)
        else:
            change.reject(row, "subject", "No primary reader has read this case. Check it, or load its reads first.")


def keep_adjudicated_reads(change: Change) -> None:
    if subjects := set(change.removed["subject"]):
        _keep_founded(change, subjects, change.after, _stored(change, "reader_slots", subjects))


def check_slots(change: Change) -> None:
    subjects = {*change.written["subject"], *change.removed["subject"]}
    reads, slots = _stored(change, "reads", subjects), change.after
    mapped = _people(slots)
    filled_by = defaultdict(set)
    for subject, slot in {*mapped, *zip(reads["subject"], reads["reader"], strict=True)}:
        filled_by[subject, mapped.get((subject, slot), slot)].add(slot)
    for row in change.written.itertuples():
        if others := sorted(filled_by[row.subject, row.reader] - {row.slot}):
            change.reject(row, "reader", f"This person already reads this subject as {others[0]}.")
    _keep_founded(change, subjects, reads, slots)


def _keep_founded(change: Change, subjects: set[str], reads: pd.DataFrame, slots: pd.DataFrame) -> None:
    for row, _ in _unfounded(_stored(change, "adjudications", subjects), reads, slots):
        case = " · ".join(filter(None, (getattr(row, column) for column in _COLUMNS)))
        change.problems.append(
            problem(f"The adjudication of {case} rests on what this would remove. Correct or withdraw it first.")
        )


def _stored(change: Change, name: str, subjects: set[str]) -> pd.DataFrame:
    rows = change.stored.rows(name, subjects)
    return rows[rows["subject"].isin(subjects)]


def _people(slots: pd.DataFrame) -> dict[tuple[str, str], str]:
    return dict(zip(zip(slots["subject"], slots["slot"], strict=True), slots["reader"], strict=True))


def _unfounded(adjudications: pd.DataFrame, reads: pd.DataFrame, slots: pd.DataFrame) -> Iterator[tuple[Any, set[str]]]:
    """The adjudications of unread cases, or for a reader who isn't the case's, each with the case's readers."""
    if not len(adjudications):
        return
    primary = reads[(reads["role"] == Role.PRIMARY.value) & (reads["occasion"] == 1)]
    people = _people(slots)
    by_depth: dict[int, dict[tuple[str, ...], set[str]]] = {}
    for row in adjudications.itertuples():
        case = [getattr(row, column) for column in _COLUMNS]
        while not case[-1]:
            case.pop()
        if len(case) not in by_depth:
            by_depth[len(case)] = defaultdict(set)
            for *unit, reader in set(
                zip(*(primary[c].to_numpy() for c in (*_COLUMNS[: len(case)], "reader")), strict=True)
            ):
                by_depth[len(case)][*unit,].add(reader)
        readers = by_depth[len(case)][*case,]
        named = readers | {people.get((row.subject, slot)) for slot in readers}
        if not readers or (row.chosen and row.chosen not in named):
            yield row, readers
