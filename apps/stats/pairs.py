"""Reads in long form: one entry for each read, sorted by case and then by reader, with cases numbered from 0."""

from collections.abc import Iterator

import numpy as np

from apps.stats.estimate import Ints


def within_cases(case: Ints) -> tuple[Ints, Ints]:
    """The positions of the first and the second read of every pair of reads of one case."""
    if (np.diff(case) < 0).any():
        raise ValueError("Sort the reads by case.")
    firsts, seconds = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    first, gap = np.arange(len(case)), 1
    while len(first := first[first + gap < len(case)]) and len(first := first[case[first] == case[first + gap]]):
        firsts.append(first)
        seconds.append(first + gap)
        gap += 1
    return np.concatenate(firsts), np.concatenate(seconds)


def by_reader_pair(case: Ints, reader: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each two readers who share a case, the positions of their reads of the cases that they share."""
    first, second = within_cases(case)
    if len(first):
        pair = reader[first] * (reader.max() + 1) + reader[second]
        order = np.lexsort((first, pair))
        for members in np.split(order, np.flatnonzero(np.diff(pair[order])) + 1):
            yield first[members], second[members]
