"""Agreement between the primary readers of an endpoint: for the study, and for each pair."""

from typing import Any

import numpy as np

from apps.metrics.results import Detail, Output
from apps.reads.cases import Reads
from apps.reads.models import Scale
from apps.reads.scales import Spec
from apps.stats import concordance, differences, icc, kappa, pairs
from apps.stats.estimate import Estimate, Floats, Ints, undefined

#: A scatter plot keeps this many of a pair's largest differences, and as many cases again spread over the rest.
POINTS = 500


def add_agreement(output: Output, spec: Spec, reads: Reads) -> None:
    paired = reads.read_by(2)
    labels: dict[str, Any] = {"endpoint": spec.key, "basis": "inter"}
    whole: dict[str, Estimate] = {}
    for first, second in pairs.by_reader_pair(paired.case, paired.reader):
        group = f"{paired.code(paired.reader[first[0]])}|{paired.code(paired.reader[second[0]])}"
        whole = two_reads(spec, paired.value[first], paired.value[second], paired.unit["subject"][first])
        _add(output, spec, whole, len(first), by="pair", group=group, **labels)
        table = _points(paired, first, second) if spec.is_continuous else _confusion(spec, paired, first, second)
        output.details.append(Detail("points" if spec.is_continuous else "confusion", table, spec.key, group))
    if len(paired.readers) != 2:
        whole = _measured_by_panel(paired) if spec.is_continuous else _classified_by_panel(spec, paired)
    _add(output, spec, whole, len(reads.starts), **labels)


def _add(output: Output, spec: Spec, estimates: dict[str, Estimate], cases: int, **labels: Any) -> None:
    for metric, estimate in estimates.items():
        result = output.add(metric, estimate, out_of=cases, **labels)
        result.headline = not result.by and metric in ("kappa", "weighted_kappa", "icc_oneway", "ccc")
        result.band_only = len(spec.levels) == 2


def two_reads(spec: Spec, first: Any, second: Any, subjects: Ints) -> dict[str, Estimate]:
    """Every coefficient for two reads of each case."""
    if spec.is_continuous:
        table = np.column_stack([first, second])
        twoway, limits = icc.twoway(table, subjects), differences.limits_of_agreement(first, second, subjects)
        return {
            "icc_agreement": twoway.agreement,
            "icc_consistency": twoway.consistency,
            "icc_oneway": icc.oneway(np.arange(table.size) // 2, table.ravel(), subjects),
            "ccc": concordance.lin(first, second, subjects),
            **dict(zip(("bias", "loa_low", "loa_high"), limits, strict=True)),
        }
    found = {"kappa": kappa.cohen(first, second, kappa.agreement_weights(len(spec.categories)), subjects)}
    if spec.scale == Scale.ORDINAL:
        on_scale = np.maximum(first, second) < len(spec.levels)
        found["weighted_kappa"] = kappa.cohen(first[on_scale], second[on_scale], _weights(spec), subjects[on_scale])
    return found


def _weights(spec: Spec) -> Floats:
    return spec.weight_matrix


def _classified_by_panel(spec: Spec, reads: Reads) -> dict[str, Estimate]:
    unweighted = kappa.agreement_weights(len(spec.categories))
    found = {"kappa": kappa.fleiss(reads.case, reads.value, unweighted, reads.subjects)}
    if spec.scale == Scale.ORDINAL:
        on_scale = reads.take(reads.value < len(spec.levels)).read_by(2)
        found["weighted_kappa"] = kappa.fleiss(on_scale.case, on_scale.value, _weights(spec), on_scale.subjects)
    return found


def _measured_by_panel(reads: Reads) -> dict[str, Estimate]:
    panel = max(len(reads.readers), 2)
    complete = reads.read_by(panel)
    twoway = icc.twoway(complete.value.reshape(-1, panel), complete.subjects)
    if len(complete.starts) < 2 <= len(reads.starts):
        twoway = icc.TwoWay(*[undefined("It needs cases that every reader read. For a pool, use the one-way ICC.")] * 2)
    return {
        "icc_agreement": twoway.agreement,
        "icc_consistency": twoway.consistency,
        "icc_oneway": icc.oneway(reads.case, reads.value, reads.subjects),
        "ccc": concordance.overall(reads.case, reads.reader, reads.value, reads.subjects),
    }


def _confusion(spec: Spec, reads: Reads, first: Ints, second: Ints) -> dict[str, Any]:
    counts = kappa.confusion(reads.value[first], reads.value[second], len(spec.categories))  # type: ignore[arg-type]
    shown = np.flatnonzero((np.arange(len(counts)) < len(spec.levels)) | counts.any(axis=0) | counts.any(axis=1))
    return {"level": [spec.categories[at] for at in shown], "counts": counts[np.ix_(shown, shown)].tolist()}


def _points(reads: Reads, first: Ints, second: Ints) -> dict[str, Any]:
    if len(first) > 2 * POINTS:
        a, b = reads.value[first], reads.value[second]
        farthest = np.argsort(np.abs(a - b - np.median(a - b)), kind="stable")[-POINTS:]
        spread = np.argsort(a + b, kind="stable")[np.linspace(0, len(a) - 1, POINTS).astype(int)]
        kept = np.union1d(farthest, spread)
        first, second = first[kept], second[kept]
    parts = zip(*(reads.labels(column, first) for column in ("subject", "visit", "image", "lesion")), strict=True)
    cases = [" · ".join(filter(None, labels)) for labels in parts]
    return {"case": cases, "first": reads.value[first].tolist(), "second": reads.value[second].tolist()}
