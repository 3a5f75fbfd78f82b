from collections.abc import Iterator
from datetime import date

import numpy as np

from apps.metrics.results import Output, Result
from apps.metrics.snapshot import Snapshot
from apps.reads import slots, weights
from apps.reads.adjudication import add_adjudication
from apps.reads.adjudicators import add_adjudicators
from apps.reads.agreement import add_agreement
from apps.reads.discrepancy import add_discrepancy
from apps.reads.review import Review
from apps.reads.scales import COMBINED, specs
from apps.reads.scorecards import add_scorecards

BENCHMARKED = ("kappa", "weighted_kappa", "icc_oneway", "icc_agreement", "ccc", "adjudication_rate")


def reviews(snapshot: Snapshot) -> Iterator[Review]:
    frames = slots.with_people(snapshot["reads"], snapshot["adjudications"], snapshot["reader_slots"])
    for key, spec in specs(snapshot["endpoints"]).items():
        yield Review(spec, *(frame[frame["endpoint"].to_numpy() == key] for frame in frames))


def compute(snapshot: Snapshot, today: date) -> Output:
    output = Output()
    for review in reviews(snapshot):
        start = len(output.results)
        for add in (add_agreement, add_adjudication, add_scorecards, add_adjudicators, add_discrepancy):
            add(output, review)
        if review.spec.preset and len(review.paired.row):
            for result in output.results[start:]:
                if not result.by and result.metric in BENCHMARKED:
                    result.comparison = _comparison(review, result)
    return output


def _comparison(review: Review, result: Result) -> str:
    """The preset, and whichever of the endpoint's settings move this result."""
    spec = review.spec
    parts = [spec.preset, f"{np.bincount(review.paired.sizes).argmax()} reads per case"]
    if result.metric == "weighted_kappa":
        if spec.weights not in weights.NAMED:
            return ""
        parts.append(f"{spec.weights} weights")
    if result.metric == "adjudication_rate" and spec.is_continuous and spec.has_discordance:
        parts.append(f"tolerance {spec.tolerance_pct:g}%")
    if result.basis == COMBINED:
        parts.append(f"trigger: {' or '.join(spec.trigger).replace('_', ' ')}")
    return "|".join(parts)
