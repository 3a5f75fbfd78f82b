"""The only module that reads across tenants. Nothing leaves it but rounded quartiles of cohorts that hide each peer."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet

from apps.accounts.models import Kind, Organization
from apps.benchmarks import cohorts
from apps.benchmarks.measures import PUBLIC_METHODS, Measure, comparable, measure_of, quartiles
from apps.benchmarks.memo import Memo, stamp_of
from apps.metrics.declarations import ANALYSES, METRICS, Blinded
from apps.metrics.models import ResultRow
from apps.metrics.presenter import CURRENT, FEWEST_SUBJECTS
from apps.metrics.units import Unit
from apps.stats.kaplan_meier import Quartiles
from apps.studies.models import Study

_memo = Memo(64)


@dataclass(frozen=True)
class Benchmark:
    measure: Measure
    cohort: str
    n: str
    quartiles: Quartiles

    @property
    def label(self) -> str:
        return cohorts.label(self.cohort)

    @property
    def texts(self) -> list[str]:
        """The quartiles, with no more digits than their rounding left."""
        unit = self.measure.declared.unit
        decimals = {1: 0, 0.5: 1}.get(_step(unit), 0 if unit.factor == 100 else 2)
        return ["Not reached" if number is None else unit.text(number, decimals) for number in self.quartiles]


class _Peer(NamedTuple):
    #: Its organization of the viewer's kind, and the one that typed its data.
    organization: int
    manager: int
    cohorts: tuple[str, ...]


def benchmarks(viewer: Organization) -> list[Benchmark]:
    """It takes no filter: with one, a user could subtract one set of peers from another."""
    sharing = Study.objects.filter(sponsor__share_benchmarks=True, cro__share_benchmarks=True)
    studies = sharing.exclude(sponsor=viewer).exclude(cro=viewer)
    return _memo.get(viewer.pk, partial(_compute, studies, viewer.kind), partial(stamp_of, studies))


def _compute(studies: QuerySet[Study], kind: str) -> list[Benchmark]:
    described = ("id", "cro" if kind == Kind.CRO else "sponsor", "manager", "therapeutic_area", "phase")
    peers = {
        pk: _Peer(organization, manager, cohorts.cohorts_of(area, phase))
        for pk, organization, manager, area, phase in studies.order_by().values_list(*described)
    }
    values: dict[Measure, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    running: set[tuple[Measure, int]] = set()
    for pk, measure, is_censored, value in _results(studies):
        if pk in peers:
            values[measure][pk].append(value)
            if is_censored:
                running.add((measure, pk))
    organization_of = {pk: peer.organization for pk, peer in peers.items()}
    found = []
    for measure in sorted(values, key=lambda measure: measure.order):
        # A study counts once, however many alike endpoints it has.
        value_of = {pk: fmean(own) for pk, own in values[measure].items()}
        if _could_name_a_tenant(measure) and len({peers[pk].manager for pk in value_of}) < cohorts.FEWEST_ORGANIZATIONS:
            continue
        members = defaultdict(set)
        for pk in value_of:
            for cohort in peers[pk].cohorts:
                members[cohort].add(pk)
        for cohort in sorted(cohorts.safe(members, organization_of)):
            own = members[cohort]
            exact = quartiles(measure, [value_of[pk] for pk in own], [(measure, pk) in running for pk in own])
            first, median, third = (_rounded(number, _step(measure.declared.unit)) for number in exact)
            found.append(Benchmark(measure, cohort, cohorts.banded(len(own)), (first, median, third)))
    return found


def _results(studies: QuerySet[Study]) -> Iterator[tuple[int, Measure, bool, float]]:
    """Only what a blinded member of the study would get as a number."""
    shown = {key: metric.blinded for key, metric in METRICS.items() if metric.blinded is not Blinded.HIDDEN}
    rows: Any = ResultRow.objects.filter(CURRENT, comparable(), run__study__in=studies.values("id"), band_only=False)
    names = ("run__study_id", "run__analysis", "metric", "basis", "comparison", "value", "subjects")
    for pk, analysis, metric, basis, comparison, value, subjects in rows.values_list(*names):
        if analysis in ANALYSES and metric in shown and (shown[metric] is Blinded.EXACT or subjects >= FEWEST_SUBJECTS):
            yield pk, *measure_of(analysis, metric, basis, comparison), value


def _could_name_a_tenant(measure: Measure) -> bool:
    """A volumetry method's name is typed by its users, and may be one CRO's own brand."""
    method, has_structure, _ = measure.endpoint.partition("/")
    return bool(has_structure) and method not in PUBLIC_METHODS


def _step(unit: Unit) -> float:
    """Steps of 0.05 for rates and coefficients, halves for percentages, and whole weeks, days and counts."""
    return 0.05 if unit.bounds[1] == 1 else 0.5 if "%" in unit.suffix else 1


def _rounded(number: float | None, step: float) -> float | None:
    return None if number is None else round(math.floor(number / step + 0.5 + 1e-9) * step, 2)
