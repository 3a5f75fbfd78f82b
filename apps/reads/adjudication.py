"""How often the primary readers differ, under each denominator."""

import numpy as np
from numpy.typing import NDArray

from apps.metrics.results import Output
from apps.reads.cases import Reads
from apps.reads.scales import UNITS, Spec
from apps.stats import rates
from apps.stats.estimate import undefined

TRIGGER = "subject"


def discordant(spec: Spec, reads: Reads) -> NDArray[np.bool_]:
    """Whether each case's reads differ: by level, or by more than the tolerance."""
    spread = np.maximum.reduceat(reads.value, reads.starts) - np.minimum.reduceat(reads.value, reads.starts)
    if not spec.is_continuous:
        return spread > 0
    allowed = np.abs(np.add.reduceat(reads.value, reads.starts) / reads.sizes) * (spec.tolerance_pct or 0) / 100
    return spread > allowed * (1 + 1e-12)  # 0.9 against 1.1 is exactly 20%, whatever binary fractions make of it


def add_adjudication_rates(output: Output, spec: Spec, reads: Reads) -> None:
    paired = reads.read_by(2)
    differs = discordant(spec, paired)
    for basis, column in UNITS.items():
        if basis in ("image", "lesion") and not reads.frame[column].any():
            continue
        starts = np.flatnonzero(np.diff(paired.unit[basis][paired.starts], prepend=-1))
        estimate = rates.rate(np.logical_or.reduceat(differs, starts), paired.subjects[starts])
        if spec.is_continuous and spec.tolerance_pct is None:
            estimate = undefined("The endpoint has no tolerance, so no difference counts as discordant.")
        output.add(
            "adjudication_rate",
            estimate,
            out_of=len(np.unique(reads.unit[basis])),
            endpoint=spec.key,
            basis=basis,
            headline=basis == TRIGGER,
            has_target=basis == TRIGGER,
        )
