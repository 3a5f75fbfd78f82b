"""What a reader's responses say of a subject: progression, best response and their dates."""

import numpy as np

from apps.reads.cases import Mask, Reads, run_starts
from apps.reads.presets import NOT_EVALUABLE, PRESETS
from apps.reads.scales import Spec
from apps.stats import pairs
from apps.stats.estimate import Ints

#: The time of what hasn't happened.
NEVER = np.iinfo(np.intp).max


class Courses:
    """Series of responses, each one reader's of one subject in order of time. Positions count across all series."""

    def __init__(self, spec: Spec, series: Ints, time: Ints, value: Ints) -> None:
        self.spec, self.starts, self.end = spec, run_starts(series), len(series)
        self.series = np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=self.end))
        #: Indexed by position, where `end` stands for never.
        self.time = np.append(time, NEVER)
        self.value = self._confirmed(value)
        self.progression = self._first(self._among(spec.progression_levels, self.value))

    def _among(self, levels: list[str], value: Ints) -> Mask:
        return np.array([level in levels for level in self.spec.categories])[value]

    def _first(self, happens: Mask) -> Ints:
        return np.minimum.reduceat(np.where(happens, np.arange(self.end), self.end), self.starts)

    def _confirmed(self, value: Ints) -> Ints:
        """Under iRECIST, an iUPD counts as the iCPD that follows it with nothing better in between."""
        preset = PRESETS.get(self.spec.preset)
        if not (preset and preset.unconfirmed):
            return value
        undecided = self._among([preset.unconfirmed, NOT_EVALUABLE], value)
        decided_at = np.minimum.accumulate(np.where(undecided, self.end - 1, np.arange(self.end))[::-1])[::-1]
        confirmed = self._among(self.spec.progression_levels, value)[decided_at]
        confirmed &= self._among([preset.unconfirmed], value) & (self.series[decided_at] == self.series)
        return np.where(confirmed, value[decided_at], value)

    def response(self) -> Ints:
        before = self.time[:-1] < self.time[self.progression][self.series]
        return self._first(self._among(self.spec.response_levels, self.value) & before)

    def best(self) -> tuple[Ints, Ints]:
        """The rank of the best response up to progression, and where it was first given."""
        spec, last = self.spec, len(self.spec.levels)
        stable = spec.levels.index(PRESETS[spec.preset].stable) if spec.preset else last
        ranks = np.array([*range(last), *(last if level == NOT_EVALUABLE else stable for level in spec.off_scale)])
        counted = self.time[:-1] <= self.time[self.progression][self.series]
        rank = np.where(counted, ranks[self.value], last + 1)
        best = np.minimum.reduceat(rank, self.starts)
        return best, self._first(rank == best[self.series])


class Comparison:
    """Every two readers of a subject, over the timepoints that both read."""

    def __init__(self, spec: Spec, paired: Reads) -> None:
        first, second = pairs.within_cases(paired.case)
        readers = paired.reader.max(initial=0) + 1
        series = (paired.unit["subject"][first] * readers + paired.reader[first]) * readers + paired.reader[second]
        order = np.lexsort((first, series))
        self.spec, self.paired = spec, paired
        self.series, self.first, self.second = series[order], first[order], second[order]

    def partings(self, cases: Mask | None = None) -> dict[str, Mask]:
        """For each outcome, the cases at which two readers of a subject part on it, judging by `cases` alone."""
        paired = self.paired
        case = paired.case[self.first]
        kept = np.ones(len(case), dtype=bool) if cases is None else cases[case]
        a, b = (
            Courses(self.spec, self.series[kept], paired.time[reads[kept]], paired.value[reads[kept]])
            for reads in (self.first, self.second)
        )
        progression = np.minimum(a.progression, b.progression)
        (best_a, at_a), (best_b, at_b), responses = a.best(), b.best(), (a.response(), b.response())
        positions = {
            "progression": progression[(a.progression == a.end) != (b.progression == b.end)],
            "progression_date": progression[a.time[a.progression] != b.time[b.progression]],
            "best_response": np.where(best_a < best_b, at_a, at_b)[best_a != best_b],
            "response_date": np.minimum(*responses)[a.time[responses[0]] != b.time[responses[1]]],
        }
        return {
            outcome: np.bincount(case[kept][positions[outcome]], minlength=len(paired.starts)) > 0
            for outcome in self.spec.outcomes
        }


def progressions(spec: Spec, reads: Reads, reader: Ints) -> tuple[Ints, Ints, Ints]:
    """For each subject and `reader`, in that order: their first read, their read of progression or -1, and its time."""
    series = reads.unit["subject"] * (reader.max(initial=0) + 1) + reader
    order = np.argsort(series, kind="stable")
    courses = Courses(spec, series[order], reads.time[order], reads.value[order])
    return order[courses.starts], np.append(order, -1)[courses.progression], courses.time[courses.progression]
