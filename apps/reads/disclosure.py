"""Which results would tell a blinded user how the subjects fare."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.reads import weights
from apps.reads.scales import UNITS, Spec

#: Reads are in effect of two levels when the two commonest hold this share of them.
TWO_LEVELS = 0.95
#: Custom weights in effect merge two levels when they give this much credit between them.
MERGED = 0.9


def has_two_levels(spec: Spec, values: NDArray[Any]) -> bool:
    """If so, a coefficient with the discordance rate, or with its own interval, gives each level's share."""
    if not spec.is_continuous:
        values = values[values < len(spec.levels)]
        if spec.weights not in weights.NAMED:
            values = (spec.weight_matrix >= MERGED).argmax(axis=1)[values]
    counts = np.sort(np.unique(values, return_counts=True)[1])
    return bool(counts[-2:].sum() >= TWO_LEVELS * len(values))


def tracks_outcome(spec: Spec, basis: str) -> bool:
    """Readers can differ on a response or a progression only where there is one, so such rates follow its rate.

    The charter's trigger is let through, since it is the adjudication rate.
    """
    return basis not in (*UNITS, spec.trigger_basis)
