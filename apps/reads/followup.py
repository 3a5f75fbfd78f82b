from collections.abc import Collection

from apps.metrics.figures import Figure, first


def timepoints_per_subject(figures: Collection[Figure], endpoint: str) -> float | None:
    """Double-read follow-up, from two counts that blinded users have too."""
    timepoints, subjects = (
        first(figures, "adjudication_rate", endpoint=endpoint, basis=basis) for basis in ("timepoint", "subject")
    )
    return timepoints.n / subjects.n if timepoints and subjects and subjects.n else None
