"""An endpoint's double reads: where the readers differ, and what the adjudicators decided."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.reads.cases import Mask, Reads, run_starts
from apps.reads.models import Role
from apps.reads.response import Comparison
from apps.reads.scales import COMBINED, UNITS, Spec
from apps.stats.estimate import Ints

NOBODY = -1
_LEVELS = list(UNITS)


@dataclass(frozen=True)
class Verdicts:
    """For each case, the narrowest adjudication that covers it."""

    #: That adjudication's unit, as an index into `UNITS`, or NOBODY if there is none.
    depth: Ints
    chosen: Ints
    adjudicator: Ints


@dataclass(frozen=True)
class Seats:
    """An entry for each reader of each double-read unit, at the level where adjudication happens. Sorted by unit."""

    unit: Ints
    subject: Ints
    reader: Ints
    read_on: NDArray[np.datetime64]
    adjudicated: Mask
    won: Mask
    adjudicator: Ints

    @cached_property
    def decided(self) -> Mask:
        """Whether one of the unit's readers was chosen."""
        return np.bincount(self.unit, self.won)[self.unit] > 0

    @cached_property
    def chance(self) -> NDArray[np.float64]:
        return 1 / np.bincount(self.unit)[self.unit]

    @cached_property
    def tested(self) -> Mask:
        """One unit of each subject, its first decided one if any: a subject's units are not independent."""
        order = np.lexsort((~self.decided, self.subject))
        return np.isin(self.unit, self.unit[order[run_starts(self.subject[order])]])


class Review:
    """Arrays have an entry for each case of `paired`, unless they say otherwise."""

    def __init__(self, spec: Spec, reads: pd.DataFrame, adjudications: pd.DataFrame) -> None:
        self.spec, self.adjudications = spec, adjudications
        self.everything = Reads.of(reads, spec)
        #: The primary readers' first reads, and those of the cases that have two or more.
        self.primary = self.everything.by(Role.PRIMARY)
        self.paired = self.primary.read_by(2)

    @cached_property
    def differs(self) -> Mask:
        """Whether the reads differ: by level, or by more than the tolerance."""
        value, starts = self.paired.value, self.paired.starts
        spread = np.maximum.reduceat(value, starts) - np.minimum.reduceat(value, starts)
        if not self.spec.is_continuous:
            return spread > 0
        allowed = np.abs(np.add.reduceat(value, starts) / self.paired.sizes) * (self.spec.tolerance_pct or 0) / 100
        return spread > allowed * (1 + 1e-12)  # 0.9 against 1.1 is exactly 20%, whatever binary fractions make of it

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self.spec, self.paired)

    def discordance(self, cases: Mask | None = None) -> dict[str, Mask]:
        """For each basis, the cases that make their unit discordant, judging by `cases` alone."""
        found = dict.fromkeys(UNITS, self.differs if cases is None else self.differs & cases)
        if self.spec.outcomes:
            found |= self._comparison.partings(cases)
        return found | {COMBINED: np.logical_or.reduce([found[basis] for basis in self.spec.trigger])}

    @cached_property
    def discordant(self) -> dict[str, Mask]:
        return self.discordance()

    @property
    def triggered(self) -> Mask:
        return self.discordant[COMBINED]

    def unit_of(self, basis: str) -> str:
        return basis if basis in UNITS else self.spec.trigger_unit if basis == COMBINED else "subject"

    def anywhere_in(self, unit: str, happens: Mask) -> Mask:
        """Whether it happens in any case of the same unit."""
        units = self.paired.units(unit)
        return np.bincount(units, happens)[units] > 0

    @cached_property
    def day(self) -> NDArray[np.datetime64]:
        """When the case was last read, or else scanned."""
        read, scanned = (
            np.fmax.reduceat(days, self.paired.starts)
            for days in (self.paired.read_on, self.paired.column("scan_date").astype("datetime64[D]"))
        )
        return np.where(np.isnat(read), scanned, read)

    @cached_property
    def step(self) -> Ints:
        """How many of the subject's double-read timepoints come before the case's."""
        count = np.cumsum(np.diff(self.paired.units("timepoint"), prepend=-1) > 0)
        return count - count[np.searchsorted(self.paired.subjects, self.paired.subjects)]

    @cached_property
    def verdicts(self) -> Verdicts:
        rows, paired = self.adjudications, self.paired
        found = Verdicts(*np.full((3, len(paired.starts)), NOBODY))
        if self.spec.accepted_is_adjudication and self.spec.has_discordance:
            self._derive_from_flags(found)
        filled = np.array([rows[column].to_numpy() != "" for column in UNITS.values()])
        depths = (filled * np.arange(len(UNITS))[:, None]).max(axis=0)
        for depth in np.unique(depths):
            own, units = rows[depths == depth], paired.units(_LEVELS[depth])
            keys = zip(*(own[column].to_numpy() for column in list(UNITS.values())[: depth + 1]), strict=True)
            row_of, starts = {key: at for at, key in enumerate(keys)}, run_starts(units)
            of_unit = [row_of.get(key, NOBODY) for key in paired.labels(paired.starts[starts], _LEVELS[depth])]
            row = np.repeat(np.array(of_unit, dtype=np.intp), np.diff(starts, append=len(units)))
            covered = row != NOBODY
            found.depth[covered] = depth
            found.chosen[covered] = own["chosen"].cat.codes.to_numpy()[row[covered]]
            found.adjudicator[covered] = own["adjudicator"].cat.codes.to_numpy()[row[covered]]
        return found

    def _derive_from_flags(self, found: Verdicts) -> None:
        """Only discordant cases count, since where readers agree a transfer flags the first of them."""
        paired, unit = self.paired, self.spec.trigger_unit
        accepted = np.equal(paired.column("accepted"), True)
        judges = self.everything.by(Role.ADJUDICATOR)
        own_read = np.isin(paired.units("lesion"), judges.unit["lesion"][np.equal(judges.column("accepted"), True)])
        one_reader = np.add.reduceat(accepted.astype(int), paired.starts) == 1
        derived = (one_reader | own_read) & self.differs & self.anywhere_in(unit, self.triggered)
        chosen = np.maximum.reduceat(np.where(accepted, paired.reader, NOBODY), paired.starts)
        found.chosen[derived] = np.where(one_reader, chosen, NOBODY)[derived]
        judge_of = np.full(len(self.everything.row), NOBODY)
        judge_of[judges.unit["subject"]] = judges.reader
        found.adjudicator[derived] = judge_of[paired.subjects[derived]]
        # The flags were set at the widest level within which they never change.
        changes = np.diff(found.chosen[derived]) != 0
        found.depth[derived] = next(
            depth
            for depth in range(_LEVELS.index(unit), len(_LEVELS))
            if np.diff(paired.units(_LEVELS[depth])[derived])[changes].all()
        )

    @cached_property
    def level(self) -> str:
        """The unit that most adjudications are of, and the trigger's until there are any."""
        counts = [len(run_starts(self.paired.units(unit)[self.verdicts.depth == at])) for at, unit in enumerate(UNITS)]
        return _LEVELS[int(np.argmax(counts))] if any(counts) else self.spec.trigger_unit

    def deciding_cases(self, unit: str, basis: str = COMBINED) -> tuple[Ints, Mask]:
        """For each unit, the case whose verdict stands for it, and whether it has one.

        An adjudication of a wider unit counts for its discordant parts. Of narrower ones, the first to be
        discordant on `basis` stands.
        """
        depth, own, units = self.verdicts.depth, _LEVELS.index(unit), self.paired.units(unit)
        counts = (depth >= own) | ((depth != NOBODY) & self.differs)
        order = np.lexsort((~self.differs, ~self.discordant[basis], depth != own, ~counts, units))
        cases = order[run_starts(units)]
        return cases, counts[cases]

    @cached_property
    def progression_verdicts(self) -> tuple[Ints, Mask]:
        """For each subject, the case whose verdict settles progression, and whether there is one."""
        cases, adjudicated = self.deciding_cases("subject", "progression_date")
        return cases, adjudicated & ((self.verdicts.depth == 0) | self.discordant["progression_date"])[cases]

    @cached_property
    def seats(self) -> Seats:
        paired = self.paired
        cases, adjudicated = self.deciding_cases(self.level)
        unit_of_read = np.cumsum(np.diff(paired.unit[self.level], prepend=-1) > 0) - 1
        keys = unit_of_read * (paired.reader.max(initial=0) + 1) + paired.reader
        order = np.lexsort((~self.triggered[paired.case], keys))  # a seat dates from its first discordant read
        reads = order[run_starts(keys[order])]
        unit, reader = unit_of_read[reads], paired.reader[reads]
        return Seats(
            unit=unit,
            subject=paired.unit["subject"][reads],
            reader=reader,
            read_on=paired.read_on[reads],
            adjudicated=adjudicated[unit],
            won=adjudicated[unit] & (self.verdicts.chosen[cases][unit] == reader),
            adjudicator=np.where(adjudicated, self.verdicts.adjudicator[cases], NOBODY)[unit],
        )
