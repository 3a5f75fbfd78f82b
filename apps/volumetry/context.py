"""Noise as a share of what a study hopes to see: the gaps between diagnoses, and a year's atrophy."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from apps.stats.estimate import Estimate, Floats, Ints, undefined
from apps.volumetry import bases, diagnoses
from apps.volumetry.comparisons import Pairs
from apps.volumetry.contrasts import MOST_PAIRED
from apps.volumetry.models import HIPPOCAMPUS
from apps.volumetry.published import ATROPHY_PCT
from apps.volumetry.scans import Series
from apps.volumetry.summaries import mean, plain


def shares(series: Series, pairs: Pairs, groups: dict[str, Ints]) -> Iterator[tuple[str, Estimate, dict[str, Any]]]:
    """Each figure's metric and labels, from the pairs' groups by diagnosis."""
    if not len(pairs):
        return
    options, between_fields = series.options, bases.kind(pairs.basis) == bases.FIELD
    volumes = pairs.volumes[0] if bases.kind(pairs.basis) == bases.RETEST else pairs.volumes.mean(axis=0)
    sizes = {"noise": np.abs(pairs.signed).mean(), **({"bias": abs(pairs.signed.mean())} if between_fields else {})}
    staged = {diagnoses.stage(name): name for name in reversed(groups)}
    control = next(filter(options.is_control, groups), staged.get(diagnoses.CONTROL))
    target = next(filter(options.is_target, groups), staged.get(diagnoses.MCI))
    demented = staged.get(diagnoses.AD)

    def of_gap(size: float, one: str, other: str) -> Estimate:
        gap = abs(volumes[groups[one]].mean() - volumes[groups[other]].mean())
        return _share(size, gap, volumes[groups[one]], volumes[groups[other]])

    for name, size in sizes.items():
        if control and demented:
            yield f"{name}_gap_share", of_gap(size, control, demented), {}
        else:
            lacking = "AD" if control else f"the control diagnosis, {options.control}"
            yield f"{name}_gap_share", _lacking(lacking, pairs), {}
        for one, other in combinations(diagnoses.in_order(groups) if len(groups) <= MOST_PAIRED else (), 2):
            labels = {"by": "gap", "group": f"{one}|{other}", "has_target": False}
            yield f"{name}_gap_share", of_gap(size, one, other), labels
        if target:
            own = volumes[groups[target]]
            yield f"{name}_sd_share", _share(size, own.std(ddof=1) if len(own) > 1 else 0, own), {}
        else:
            yield f"{name}_sd_share", _lacking(f"the target diagnosis, {options.target}", pairs), {}
    for group, members in groups.items() if series.structure == HIPPOCAMPUS else ():
        stage = diagnoses.stage(group) or (diagnoses.CONTROL if group == control else "")
        if stage:
            # Trials measure atrophy in patients, and on one scanner.
            judged = stage != diagnoses.CONTROL and bases.kind(pairs.basis) == bases.RETEST
            labels = {"by": "diagnosis", "group": group, "has_target": judged}
            yield "noise_atrophy_ratio", mean(np.abs(pairs.signed_pct[members]) / ATROPHY_PCT[stage]), labels


def _share(size: float, whole: float, *behind: Floats) -> Estimate:
    """Its n is the smallest group's, which decides how far it can be trusted."""
    n = min(map(len, behind))
    return plain(size / whole, n) if whole > 1e-9 else undefined("The volumes don't differ between subjects.", n, n)


def _lacking(diagnosis: str, pairs: Pairs) -> Estimate:
    return replace(undefined(f"No subject in this comparison has {diagnosis}."), subjects=len(pairs))
