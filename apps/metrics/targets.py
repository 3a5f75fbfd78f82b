"""A study's own targets, and the flags that follow from them."""

import math
from collections.abc import Mapping

from apps.metrics.declarations import METRICS, Blinded, Metric
from apps.metrics.models import Target
from apps.metrics.results import AMBER, FEW, OK, RED, UNDEFINED, Result
from apps.records.change import Change
from apps.records.datasets import DATASETS, Dataset
from apps.records.models import Term
from apps.records.store import Stored

#: Targets by metric and endpoint.
Targets = Mapping[tuple[str, str], float | None]


def _check(change: Change) -> None:
    for row in change.written.itertuples():
        metric = METRICS.get(row.metric)
        if metric is None or not metric.good:
            change.reject(row, "metric", f"Use one of: {', '.join(_with_targets())}.")
        elif row.target is not None and not metric.unit.bounds[0] <= row.target <= metric.unit.bounds[1]:
            change.reject(row, "target", f"This is out of range. The unit is: {metric.unit.name}.")
        elif row.endpoint and "/" not in row.endpoint and row.endpoint not in _endpoints(change.stored):
            change.reject(row, "endpoint", "The study has no such endpoint. Add it first, or leave this empty.")
    # Moving a target until the flag flips would tell a blinded editor what the rounding hides.
    if not change.access.unblinded and any(DATASETS[name].is_blinded for name in change.access.study.dataset_versions):
        for row in (*change.written.itertuples(), *change.removed.itertuples()):
            if row.metric in METRICS and METRICS[row.metric].blinded is not Blinded.EXACT:
                change.reject(
                    row, "metric", "The study has subjects' data, so only an unblinded editor sets this target."
                )


def _with_targets() -> dict[str, str]:
    return {key: metric.title for key, metric in METRICS.items() if metric.good}


def _endpoints(stored: Stored) -> list[str]:
    return list(Term.objects.filter(study_id=stored.study_id, kind="endpoint").values_list("text", flat=True))


TARGETS = Dataset(
    name="targets",
    title="Targets",
    noun="target",
    about="The study's own target for a metric, in place of the default on the methods page.",
    model=Target,
    is_setting=True,
    terms={"endpoint": "endpoint"},
    check=_check,
    options=lambda stored: {"metric": _with_targets()},
)


def judge(result: Result, targets: Targets) -> None:
    """Fill in the result's status, target and flag."""
    metric = METRICS[result.metric]
    if result.value is not None and not math.isfinite(result.value):
        raise ValueError(f"{metric.key} is not finite. An analysis gives None and a reason instead.")
    result.status = UNDEFINED if result.value is None else FEW if result.n < metric.min_n else OK
    if result.has_target and metric.good:
        keys = [(key, endpoint) for key in (metric.key, metric.shares_target) for endpoint in (result.endpoint, "")]
        result.target = next((targets[key] for key in keys if key in targets), metric.target)
    result.flag = (result.flag or _flag(result, metric)) if result.status == OK else ""


def _flag(result: Result, metric: Metric) -> str:
    if result.target is None or result.value is None:
        return ""
    sign = 1 if metric.good == "high" else -1
    shortfall = round(sign * (result.target - result.value), 10)
    best_end = result.high if metric.good == "high" else result.low
    if best_end is None:
        return "" if shortfall <= 0 else RED if metric.red_beyond and shortfall >= metric.red_beyond else AMBER
    surely_missed = sign * (result.target - best_end) > 0
    if result.by:
        # Among many groups, some estimates miss a target by chance.
        return AMBER if surely_missed else ""
    return RED if surely_missed else AMBER if shortfall > 0 else ""


def flag_rule(metric: Metric) -> str:
    """`judge`, in words."""
    if metric.flag_rule or not metric.good:
        return metric.flag_rule or "Never flagged."
    side = "below" if metric.good == "high" else "above"
    if metric.red_beyond:
        return f"Amber {side} the target, and red from {metric.unit.text(metric.red_beyond)} {side} it."
    if not metric.min_n:
        return f"Amber {side} the target."
    return (
        f"Amber when the estimate is {side} the target, and red when its whole interval is. "
        f"In a breakdown, amber when the whole interval is {side} it."
    )
