"""The only module that reads across tenants. Nothing leaves it but rounded quartiles of cohorts that hide each peer."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet

from apps.accounts.models import Kind, Organization
from apps.benchmarks import cohorts
from apps.benchmarks.measures import PUBLIC_METHODS, Measure, comparable, measure_of, quartiles
from apps.benchmarks.memo import Recent, kept_current
from apps.metrics.declarations import ANALYSES, METRICS, Blinded
from apps.metrics.models import ResultRow
from apps.metrics.presenter import CURRENT
from apps.metrics.units import Unit
from apps.stats.kaplan_meier import Quartiles
from apps.studies.models import Study
from apps.volumetry import anatomy

_recent = Recent(16)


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
    def middle_half(self) -> tuple[float, float] | None:
        """From the least value that rounds to the lower quartile, up to the first that rounds past the upper."""
        (first, _, third), unit = self.quartiles, self.measure.declared.unit
        if first is None or third is None:
            return None
        return round(first - _step(unit) / 2, 3), round(third + _step(unit) / 2, 3)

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
    value: float
    censored: bool


class _Pool(NamedTuple):
    """The peers on one measure, by study, and what may be shown of them."""

    peers: dict[int, _Peer]
    shown: list[Benchmark]


def benchmarks(viewer: Organization) -> list[Benchmark]:
    """It takes no filter: with one, a user could subtract one set of peers from another."""
    sharing = Study.objects.filter(sponsor__share_benchmarks=True, cro__share_benchmarks=True)
    studies = sharing.exclude(sponsor=viewer).exclude(cro=viewer)
    pools = kept_current(_recent, viewer.pk, studies, partial(_read, viewer.kind), _pools)
    return [benchmark for pool in pools.values() for benchmark in pool.shown]


def _read(kind: str, studies: QuerySet[Study]) -> dict[int, dict[Measure, _Peer]]:
    alike: dict[int, dict[tuple[Measure, bool], list[float]]] = defaultdict(lambda: defaultdict(list))
    for pk, measure, censored, value in _results(studies):
        alike[pk][measure, censored].append(value)
    described = ("id", "cro" if kind == Kind.CRO else "sponsor", "manager", "therapeutic_area", "phase")
    return {
        # A study counts once, however many alike endpoints it has.
        pk: {
            measure: _Peer(organization, manager, cohorts.cohorts_of(area, phase), fmean(values), censored)
            for (measure, censored), values in alike[pk].items()
        }
        for pk, organization, manager, area, phase in studies.order_by().values_list(*described)
    }


def _pools(studies: Mapping[int, dict[Measure, _Peer]], last: dict[Measure, _Pool] | None) -> dict[Measure, _Pool]:
    by_measure: dict[Measure, dict[int, _Peer]] = defaultdict(dict)
    for pk, own in studies.items():
        for measure, peer in own.items():
            by_measure[measure][pk] = peer
    pools = {}
    for measure in sorted(by_measure, key=lambda measure: measure.order):
        peers, old = by_measure[measure], (last or {}).get(measure)
        pools[measure] = old if old and old.peers == peers else _Pool(peers, list(_shown(measure, peers)))
    return pools


def _shown(measure: Measure, peers: Mapping[int, _Peer]) -> Iterator[Benchmark]:
    if _could_name_a_tenant(measure) and len({peer.manager for peer in peers.values()}) < cohorts.FEWEST_ORGANIZATIONS:
        return
    members = defaultdict(set)
    for pk, peer in peers.items():
        for cohort in peer.cohorts:
            members[cohort].add(pk)
    safe = cohorts.safe(members, {pk: peer.organization for pk, peer in peers.items()})
    step = _step(measure.declared.unit)
    for cohort in sorted(safe):
        own = [peers[pk] for pk in members[cohort]]
        exact = quartiles(measure, [peer.value for peer in own], [peer.censored for peer in own])
        first, median, third = (None if number is None else _rounded(number, step) for number in exact)
        yield Benchmark(measure, cohort, cohorts.banded(len(own)), (first, median, third))


def _results(studies: QuerySet[Study]) -> Iterator[tuple[int, Measure, bool, float]]:
    """No metric that is hidden from the blinded."""
    shown = [key for key, metric in METRICS.items() if metric.blinded is not Blinded.HIDDEN]
    rows: Any = ResultRow.objects.filter(CURRENT, comparable(), metric__in=shown, run__study__in=studies.values("id"))
    names = ("run__study_id", "run__analysis", "metric", "basis", "comparison", "value")
    for pk, analysis, metric, basis, comparison, value in rows.values_list(*names):
        if analysis in ANALYSES:
            yield pk, *measure_of(analysis, metric, basis, comparison), value


def _could_name_a_tenant(measure: Measure) -> bool:
    """Users type the names of volumetry's methods and structures, and either may be one CRO's own brand."""
    method, *structure_and_side = measure.endpoint.split("/")
    return bool(structure_and_side) and (method not in PUBLIC_METHODS or structure_and_side[0] not in anatomy.USUAL)


def _step(unit: Unit) -> float:
    """Steps of 0.05 for rates and coefficients, halves for percentages, and whole weeks, days and counts."""
    return 0.05 if unit.bounds[1] == 1 else 0.5 if "%" in unit.suffix else 1


def _rounded(number: float, step: float) -> float:
    return round(math.floor(number / step + 0.5 + 1e-9) * step, 2)
