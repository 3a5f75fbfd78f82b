"""Tests of whether the noise differs: between groups, bases, sides and methods."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from apps.stats import icc, significance
from apps.stats.estimate import Estimate, Floats, Ints, undefined
from apps.volumetry import diagnoses
from apps.volumetry.comparisons import Pairs
from apps.volumetry.summaries import TOO_FEW, Estimates, in_brief, plain

#: Every two diagnoses are compared, up to this many diagnoses.
MOST_PAIRED = 8


def across_groups(pairs: Pairs, by: str, groups: Mapping[str, Ints]) -> Iterator[tuple[str, str, Estimate]]:
    """Each test's group and metric: no group for all together, one for it against the rest, or "A|B" for two."""
    if len(groups) < 2:
        return
    members = list(groups.values())
    units = {"": pairs.signed_pct, "_mm3": pairs.signed}
    for unit, signed in units.items():
        yield "", f"anova{unit}_p", significance.anova([signed[own] for own in members])
        yield "", f"kruskal{unit}_p", significance.kruskal([np.abs(signed[own]) for own in members])
        yield "", f"kruskal_signed{unit}_p", significance.kruskal([signed[own] for own in members])
    volumes = [pairs.volumes[0, own] for own in members]
    yield "", "anova_volume_p", significance.anova(volumes)
    yield "", "kruskal_volume_p", significance.kruskal(volumes)
    for group, one, other in _two_groups(by, groups):
        for unit, signed in units.items():
            tests = {
                f"welch{unit}_p": significance.welch(signed[one], signed[other]),
                f"rank_sum{unit}_p": significance.rank_sum(np.abs(signed[one]), np.abs(signed[other])),
            }
            for metric, test in tests.items():
                yield group, metric, replace(test, subjects=min(len(one), len(other)))


def _two_groups(by: str, groups: Mapping[str, Ints]) -> Iterator[tuple[str, Ints, Ints]]:
    if len(groups) == 2:
        first, second = groups.values()
        yield "", first, second
        return
    everyone = np.concatenate(list(groups.values()))
    for group, own in groups.items():
        yield group, own, np.setdiff1d(everyone, own, assume_unique=True)
    if by == "diagnosis" and len(groups) <= MOST_PAIRED:
        for one, other in combinations(diagnoses.in_order(groups), 2):
            yield f"{one}|{other}", groups[one], groups[other]


def same_subjects(one: Pairs, other: Pairs) -> tuple[Pairs, Pairs]:
    _, here, there = np.intersect1d(one.of("person"), other.of("person"), return_indices=True)
    return one[here], other[there]


def between_bases(one: Floats, other: Floats) -> Estimates:
    """From the same subjects' volumes on two bases."""
    first, second = one[0] - one[1], other[0] - other[1]
    n = len(first)
    p, rho = significance.pitman(first, second)
    yield "pitman_p", p
    yield "pitman_rho", rho
    varies = n > 1 and first.std() > 1e-9
    yield "sd_ratio", plain(second.std() / first.std(), n) if varies else undefined(significance.NO_VARIATION, n, n)
    if n < 2:
        yield "icc_difference_p", undefined(TOO_FEW, n, n)
    else:
        yield "icc_difference_p", significance.fisher_z(icc.twoway(one.T).agreement, icc.twoway(other.T).agreement)


def between_sides(pairs: Pairs) -> Estimates:
    left, right = replace(pairs, side="left"), replace(pairs, side="right")
    both = left.is_usable & right.is_usable
    one, other = left[both].signed_pct, right[both].signed_pct
    yield "left_right_signed_p", significance.t_test(one - other)
    yield "left_right_unsigned_p", significance.signed_rank(np.abs(one) - np.abs(other))


def between_methods(own: Pairs, others: Pairs) -> Estimates:
    """One method's figures on the very scans that another method measured too, and the test between the two."""
    own, others = own[own.is_usable], others[others.is_usable]
    theirs = {key: at for at, key in enumerate(_keys(others))}
    there = np.array([theirs.get(key, -1) for key in _keys(own)], np.intp)
    own, there = own[there >= 0], there[there >= 0]
    earliest = np.unique(own.of("person"), return_index=True)[1]
    if len(earliest):
        own, others = own[earliest], others[there[earliest]]
        yield from in_brief(own.volumes)
        yield "method_difference_p", significance.signed_rank(np.abs(own.signed_pct) - np.abs(others.signed_pct))


def _keys(pairs: Pairs) -> Iterator[tuple[object, object]]:
    return zip(pairs.of("key"), pairs.of_second("key"), strict=True)
