"""Works out what a write would do, and everything that is wrong with it, without storing anything."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from apps.records import sources, sql, store
from apps.records.change import Change
from apps.records.datasets import Dataset
from apps.records.garbage import no_collection
from apps.records.keys import agreeing, key_ids, positions
from apps.records.problems import Problem, in_order, problem
from apps.records.sheet import Indexes, Mask, Sheet, distinct
from apps.records.store import Stored
from apps.records.table import Table
from apps.records.terms import Spellings
from apps.studies.access import Access
from apps.studies.models import Study


@dataclass(frozen=True)
class Write:
    """What a user asks to store."""

    access: Access
    dataset: Dataset
    rows: Table = field(default_factory=Table)
    withdraw: Table = field(default_factory=Table)
    reason: str = ""
    source: str = ""
    #: Withdraw the rows from `source` that this write lacks.
    replace: bool = False
    #: Store the good rows even if others are bad.
    skip_invalid: bool = False
    file_id: int | None = None
    #: The withdrawals were worked out from a feed, so one that matches nothing is no mistake.
    withdraw_if_stored: bool = False
    #: The study's version when the write was made. It may not change what has been written since.
    seen_version: int | None = None
    #: The version of the batch that this write takes back.
    undoes: int | None = None


@dataclass(frozen=True)
class Plan:
    write: Write
    version: int
    change: Change
    #: The incoming rows as parsed, with which of them are valid.
    sheet: Sheet
    #: Which of `change.written` are corrections. They are in the order of `change.replaced`.
    corrects: Mask
    spellings: Spellings
    unchanged: int
    #: The withdrawals that the write names, as opposed to those that `replace` finds.
    removals: int
    skipped: Counter[str]
    #: With `skip_invalid`, those that have a row were skipped.
    problems: list[Problem]

    @property
    def is_rejected(self) -> bool:
        return any(not (self.write.skip_invalid and found.row) for found in self.problems)

    @property
    def writes(self) -> bool:
        return bool(len(self.change.written) or len(self.change.removed))

    @property
    def applied_version(self) -> int:
        """The study's version once this plan has been applied."""
        return self.version + self.writes

    @property
    def needs_reason(self) -> bool:
        return bool(len(self.change.replaced) or len(self.change.removed))

    @property
    def counts(self) -> dict[str, int]:
        return {
            "added": len(self.change.written) - len(self.change.replaced),
            "changed": len(self.change.replaced),
            "unchanged": self.unchanged,
            "withdrawn": len(self.change.removed),
            "skipped": self.skipped.total(),
        }

    @property
    def digest(self) -> str:
        """The same for two plans if they would store the same rows over the same rows, and skip as many."""
        parts = (self.change.written, self.change.replaced, self.change.removed)
        sums = [int(pd.util.hash_pandas_object(part, index=False).to_numpy().sum()) for part in parts]
        return hashlib.sha256(repr((sums, self.counts)).encode()).hexdigest()


def plan(write: Write) -> Plan:
    write.dataset.require_writer(write.access)
    with no_collection():
        return _Planner(write).plan()


class _Planner:
    def __init__(self, write: Write) -> None:
        self.write, self.dataset = write, write.dataset
        study_id = write.access.study.pk
        self.stored = Stored(study_id, Study.objects.values_list("version", flat=True).get(pk=study_id))
        self.spellings = Spellings(study_id, self.dataset.terms.values())
        self.problems = self._option_problems()
        self.sheet = self._read(write.rows)
        self.leaving = self._read(
            Table({k: v for k, v in write.withdraw.cells.items() if k not in self.dataset.values}, write.withdraw.rows)
        )
        self.held = self._held_rows()
        held_keys, self.keys, leaving_keys = key_ids(self.dataset.key, self.held, self.sheet, self.leaving)
        position = np.full(len(self.held) + len(self.sheet) + len(self.leaving), -1)
        position[held_keys] = np.arange(len(self.held))
        #: For each incoming row and each withdrawal, its stored row, or -1.
        self.match: Indexes = position[self.keys]
        self.leaving_match: Indexes = position[leaving_keys]
        clashing = np.isin(leaving_keys, self.keys[~self.sheet.skipped]) & self.leaving.valid
        self.leaving.reject(clashing, self.dataset.key[0], "This write also sends that row. Do one or the other.")

    def plan(self) -> Plan:
        sheet = self.sheet
        self._fill_omitted()
        self._find_repeats()
        same = self._same_as_stored()
        removed = self._withdrawn()
        while True:
            written = sheet.valid & ~same
            change = self._change(written, removed)
            if self.dataset.check:
                self.dataset.check(change)
            self.problems += [found for found in change.problems if found.row]
            objected = np.isin(sheet.rows, [found.row or 0 for found in change.problems]) & sheet.valid
            sheet.invalid |= objected
            # The rows that remain must pass by themselves, without the skipped ones.
            if not (self.write.skip_invalid and objected.any()):
                break
        self.problems += [found for found in change.problems if not found.row] + sheet.problems
        if not self.write.withdraw_if_stored:
            self.problems += map(_of_withdrawal, self.leaving.problems)
        unreadable = {found.row for found in self.write.rows.problems if found.row}
        invalid = int((sheet.invalid & ~sheet.skipped).sum()) + len(unreadable)
        removals = len(set(self.leaving_match[self.leaving.valid].tolist()) - {-1})
        return Plan(
            write=self.write,
            version=self.stored.version,
            change=change,
            sheet=sheet,
            corrects=self.match[written] >= 0,
            spellings=self.spellings,
            unchanged=int((sheet.valid & same).sum()) + len(self.leaving) - removals,
            removals=removals,
            skipped=sheet.skips + Counter(invalid=invalid),
            problems=in_order(self.problems),
        )

    def _option_problems(self) -> list[Problem]:
        names = dict.fromkeys([*self.write.rows.cells, *self.write.withdraw.cells])
        advice = f"There is no such column. Use: {', '.join(self.dataset.columns)}."
        found = [problem(advice, column=name) for name in names if name not in (*self.dataset.columns, "batch")]
        if self.write.replace and not self.write.source:
            found.append(problem("Name the source whose rows this replaces.", column="source"))
        if self.write.replace and self.write.skip_invalid and any(each.row for each in self.write.rows.problems):
            found.append(problem("Some rows can't be read, so there is no telling which stored rows the file lacks."))
        return found

    def _read(self, table: Table) -> Sheet:
        sheet = Sheet(self.dataset, table, self.spellings)
        if len(sheet):
            if self.dataset.normalize:
                self.dataset.normalize(sheet, self.stored)
            for name in self.dataset.key:
                if self.dataset.columns[name].required:
                    sheet.require(name)
        return sheet

    def _held_rows(self) -> pd.DataFrame:
        subjects = None
        if "subject" in self.dataset.key and not self.write.replace:
            subjects = {*distinct(self.sheet["subject"])[1], *self.leaving["subject"]}
        return self.stored.rows(self.dataset.name, subjects).assign(row=0)

    def _fill_omitted(self) -> None:
        """A column that a correction leaves out keeps its stored value."""
        for name in self.dataset.values:
            keeping = ~self.sheet.given[name] & (self.match >= 0)
            self.sheet[name][keeping] = self.held[name].to_numpy()[self.match[keeping]]
            if self.dataset.columns[name].required:
                self.sheet.require(name)

    def _find_repeats(self) -> None:
        sheet = self.sheet
        valid = np.flatnonzero(sheet.valid)
        first_of_key = np.zeros(self.keys.max(initial=0) + 1, dtype=np.intp)
        first_of_key[self.keys[valid[::-1]]] = valid[::-1]
        later = valid[first_of_key[self.keys[valid]] != valid]
        earlier = first_of_key[self.keys[later]]
        key = ", ".join(name for name in self.dataset.key if name in self.write.rows.cells)
        for name in self.dataset.values:
            differs = (sheet[name][later] != sheet[name][earlier]) & ~sheet.invalid[later]
            for index, other in zip(later[differs], earlier[differs], strict=True):
                there = self.dataset.columns[name].to_cell(sheet[name][other])
                message = f"Row {sheet.rows[other]} has the same {key}, with “{there}”. Keep one, or tell them apart."
                sheet.reject_one(index, name, message)
        sheet.skip(np.isin(np.arange(len(sheet)), later), "repeated")

    def _same_as_stored(self) -> Mask:
        same = self.match >= 0
        for name in self.dataset.values:
            same[same] = self.sheet[name][same] == self.held[name].to_numpy()[self.match[same]]
        return same

    def _withdrawn(self) -> Mask:
        removed = np.zeros(len(self.held), dtype=bool)
        if self.write.replace and self.write.source:
            removed |= sources.came_from(self.write.source, self.dataset, self.stored.study_id, self.held)
            removed[self.match[(self.match >= 0) & (self.sheet.valid | self.sheet.invalid)]] = False
            removed &= ~self._might_be_meant()
        removed[self.leaving_match[self.leaving.valid & (self.leaving_match >= 0)]] = True
        if not self.write.withdraw_if_stored:
            self._reject_unknown_keys()
        return removed

    def _reject_unknown_keys(self) -> None:
        """Withdrawing a row twice is a harmless resend, but a key that was never stored is a mistake."""
        unmatched = self.leaving.valid & (self.leaving_match < 0)
        if unmatched.any():
            gone = store.all_rows(self.dataset, self.stored.study_id).filter(withdrawn=True)
            never = positions(self.dataset, self.leaving, sql.fetch(gone, self.dataset.key)) < 0
            self.leaving.reject(unmatched & never, self.dataset.key[0], "No stored row has this key.")

    def _might_be_meant(self) -> Mask:
        """Stored rows that agree with an invalid row on every key cell that could be read."""
        sheet, key = self.sheet, self.dataset.key
        meant = np.zeros(len(self.held), dtype=bool)
        unsure = np.column_stack([sheet.bad[name] for name in key])
        if unsure.any():
            # An empty cell counts too: `normalize` might have filled it, had the rest of the key been readable.
            unsure |= np.column_stack([sheet.empty(name) for name in key]) & unsure.any(axis=1, keepdims=True)
        for pattern in np.unique(unsure[unsure.any(axis=1)], axis=0):
            sure = [name for name, is_unsure in zip(key, pattern, strict=True) if not is_unsure]
            meant |= agreeing(sure, self.held, sheet.frame((unsure == pattern).all(axis=1)))
        return meant

    def _change(self, written: Mask, removed: Mask) -> Change:
        replaced = self.match[written & (self.match >= 0)]
        kept = ~removed
        kept[replaced] = False
        return Change(
            access=self.write.access,
            dataset=self.dataset,
            stored=self.stored,
            written=self.sheet.frame(written),
            replaced=self.held.iloc[replaced].assign(corrected_by=self.sheet.rows[written & (self.match >= 0)]),
            removed=self.held[removed],
            kept=self.held[kept].drop(columns="batch"),
        )


def _of_withdrawal(found: Problem) -> Problem:
    """It has no row, so that `skip_invalid` can't pass over it, and nobody looks for it among the rows sent."""
    place = f"Withdrawal {found.row}" if found.row else "Withdrawals"
    return problem(f"{place}: {found.message}", None, found.column, found.value)
