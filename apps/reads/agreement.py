"""Agreement between an endpoint's primary readers, and of each with themselves."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apps.metrics.results import Detail, Output, Result
from apps.reads import coefficients, disclosure
from apps.reads.cases import Reads, groups
from apps.reads.models import Role
from apps.reads.review import Review
from apps.reads.scales import Spec
from apps.stats import icc, kappa, pairs, raw_agreement, thinning
from apps.stats.estimate import Estimate, Ints

INFLUENTIAL = 10
HEADLINES = ("kappa", "weighted_kappa", "icc_oneway", "ccc")


def add_agreement(output: Output, review: Review) -> None:
    spec = review.spec
    _add_between(output, spec, review.primary, "inter")
    _add_within(output, spec, review.everything.by(Role.PRIMARY, last_occasion=2))
    if not spec.is_continuous:
        _add_levels(output, spec, review.paired)
    elif len((changes := percent_changes(review.primary)).read_by(2).row):
        _add_between(output, spec, changes, "change")


def _add_between(output: Output, spec: Spec, reads: Reads, basis: str) -> None:
    paired, start = reads.read_by(2), len(output.results)
    whole: dict[str, Estimate] = {}
    for first, second in pairs.by_reader_pair(paired.case, paired.reader):
        group = f"{paired.code(paired.reader[first[0]])}|{paired.code(paired.reader[second[0]])}"
        whole = _add_pairs(output, spec, paired, first, second, len(first), basis, "pair", group)
    if len(paired.readers) != 2:
        whole = coefficients.of_panel(spec, paired)
    _add(output, spec, whole, len(reads.starts), basis)
    _keep_to_bands(output.results[start:], spec, paired.value)
    if spec.is_continuous:
        _add_influential(output, spec, paired, basis)


def _add_within(output: Output, spec: Spec, reads: Reads) -> None:
    first = np.flatnonzero((np.diff(reads.case) == 0) & (np.diff(reads.reader) == 0))
    if not len(first):
        return
    too_soon = np.abs(reads.read_on[first + 1] - reads.read_on[first]) < np.timedelta64(spec.washout_days, "D")
    start = len(output.results)
    own_reads = [("reader", reads.code(reads.reader[first[own[0]]]), own) for own in groups(reads.reader[first])]
    for by, group, own in [("", "", np.arange(len(first))), *own_reads]:
        kept = first[own][~too_soon[own]]
        _add_pairs(output, spec, reads, kept, kept + 1, len(own), "intra", by, group)
    _keep_to_bands(output.results[start:], spec, reads.value)


def _add_pairs(
    output: Output, spec: Spec, reads: Reads, first: Ints, second: Ints, cases: int, basis: str, by: str, group: str
) -> dict[str, Estimate]:
    found = coefficients.of_two(spec, reads.value[first], reads.value[second], reads.unit["subject"][first])
    _add(output, spec, found, cases, basis, by, group)
    _keep_to_bands(output.results[-len(found) :], spec, reads.value[np.append(first, second)])
    if len(first):
        table = _points(reads, first, second) if spec.is_continuous else _confusion(spec, reads, first, second)
        output.details.append(
            Detail("points" if spec.is_continuous else "confusion", table, spec.key, f"{basis}:{group}")
        )
    return found


def _add(
    output: Output, spec: Spec, estimates: dict[str, Estimate], cases: int, basis: str, by: str = "", group: str = ""
) -> None:
    for metric, estimate in estimates.items():
        result = output.add(metric, estimate, out_of=cases, endpoint=spec.key, basis=basis, by=by, group=group)
        result.headline = basis == "inter" and not by and metric in HEADLINES
        result.has_target = basis != "change"


def _keep_to_bands(results: list[Result], spec: Spec, values: NDArray[Any]) -> None:
    if disclosure.has_two_levels(spec, values):
        for result in results:
            result.band_only = True


def _add_levels(output: Output, spec: Spec, paired: Reads) -> None:
    panel = kappa.Panel(paired.case, paired.value, len(spec.categories), paired.subjects)
    counts = panel.counts.sum(axis=0)
    used = np.flatnonzero(counts)
    for at in used:
        estimate = raw_agreement.specific(panel, int(at))
        output.add(
            "category_agreement", estimate, endpoint=spec.key, basis="inter", by="level", group=spec.categories[at]
        )
    table = {"level": [spec.categories[at] for at in used], "reads": counts[used].tolist()}
    output.details.append(Detail("levels", table, spec.key))


def percent_changes(reads: Reads) -> Reads:
    """Later reads, as a change from the same reader's read of that image and lesion at the subject's first visit."""
    subject = reads.unit["subject"]
    at_baseline = reads.time == reads.time[np.searchsorted(subject, subject)]
    if at_baseline.all():
        return reads.take(~at_baseline)
    series = subject * (reads.reader.max() + 1) + reads.reader
    for column in ("image", "lesion"):
        codes, labels = pd.factorize(reads.column(column))
        series = pd.factorize(series * len(labels) + codes)[0]
    baseline = np.zeros(len(series))
    baseline[series[at_baseline]] = reads.value[at_baseline]
    later = ~at_baseline & (baseline[series] > 1e-100)  # the change from nothing is undefined
    return reads.take(later).having(100 * (reads.value[later] / baseline[series[later]] - 1))


def _add_influential(output: Output, spec: Spec, paired: Reads, basis: str) -> None:
    if found := icc.oneway_without_each(paired.case, paired.value):
        gain = np.nan_to_num(found[1] - found[0], posinf=0, neginf=0)
        cases = np.argsort(-gain, kind="stable")[:INFLUENTIAL]
        cases = cases[gain[cases] > 1e-9]
        starts = paired.starts[cases]
        table = {
            "subject": paired.column("subject", starts).tolist(),
            "case": paired.names(starts),
            "reads": [
                paired.value[at : at + size].tolist() for at, size in zip(starts, paired.sizes[cases], strict=True)
            ],
            "icc_without": found[1][cases].tolist(),
            "gain": gain[cases].tolist(),
        }
        output.details.append(Detail("influential", table, spec.key, f"{basis}:"))


def _confusion(spec: Spec, reads: Reads, first: Ints, second: Ints) -> dict[str, Any]:
    counts = kappa.confusion(reads.value[first], reads.value[second], len(spec.categories))
    shown = np.flatnonzero((np.arange(len(counts)) < len(spec.levels)) | counts.any(axis=0) | counts.any(axis=1))
    return {"level": [spec.categories[at] for at in shown], "counts": counts[np.ix_(shown, shown)].tolist()}


def _points(reads: Reads, first: Ints, second: Ints) -> dict[str, Any]:
    kept = thinning.plotted(reads.value[first], reads.value[second])
    first, second = first[kept], second[kept]
    return {"case": reads.names(first), "first": reads.value[first].tolist(), "second": reads.value[second].tolist()}
