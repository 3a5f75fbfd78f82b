"""The one place where stored results become what a user may see."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import starmap
from typing import Any

from django.db.models import Max, Q
from natsort import natsort_keygen

from apps.metrics.declarations import ANALYSES, DETAILS, METRICS, Blinded, DetailTable, Metric
from apps.metrics.figures import Figure
from apps.metrics.models import DetailRow, ResultRow, Run
from apps.metrics.results import BY_READER, UNDEFINED
from apps.metrics.runs import RESULT_FIELDS
from apps.records import sql
from apps.records.garbage import no_collection
from apps.records.terms import reader_names
from apps.studies.access import Access

FEWEST_SUBJECTS = 5
CURRENT = Q(run__is_current=True)
LABELS = ("metric", "endpoint", "basis", "by", "group")
#: In the order of `Figure`'s own.
_FIELDS = (*RESULT_FIELDS, "run__study_id", "run__analysis")
_natural = lru_cache(4096)(natsort_keygen())

Columns = dict[str, list[Any]]


@no_collection()
def figures(accesses: Access | Collection[Access], *conditions: Q, runs: Q = CURRENT, **filters: Any) -> list[Figure]:
    """Results of one study or of many, in a fixed number of queries. To filter by a reader, use `select`."""
    by_id = {a.study.pk: a for a in ([accesses] if isinstance(accesses, Access) else accesses)}
    rows = ResultRow.objects.filter(runs, *conditions, run__study__in=list(by_id), **filters).order_by("id")
    stored = list(starmap(Figure, sql.tuples(rows, _FIELDS)))
    names: dict[int, dict[str, str]] = {pk: {} for pk, access in by_id.items() if access.unblinded}
    if any(figure.by in BY_READER for figure in stored):
        names = reader_names(names)
    shown = [f for f in stored if f.analysis in ANALYSES and f.metric in METRICS and _present(f, names.get(f.study_id))]
    # Stored order follows the readers' names, which a blinded user must not be able to infer.
    analyses, metrics = ({key: at for at, key in enumerate(declared)} for declared in (ANALYSES, METRICS))
    groups = {
        group: at for at, group in enumerate(sorted({figure.group for figure in shown}, key=lambda g: (_natural(g), g)))
    }
    shown.sort(key=lambda f: (f.study_id, analyses[f.analysis], f.endpoint, metrics[f.metric], f.by, groups[f.group]))
    return shown


def select(access: Access, query: Mapping[str, Any], runs: Q = CURRENT) -> list[Figure]:
    """Results filtered by a user's query. An empty `by` is a filter too: it means the whole study."""
    wanted = {label: query[label] for label in LABELS if label in query}
    if any("\x00" in value for value in wanted.values()):
        return []
    group = wanted.pop("group", None)
    return [figure for figure in figures(access, runs=runs, **wanted) if group in (None, figure.group)]


def offered(access: Access) -> tuple[dict[str, str], list[str]]:
    """For menus: the metrics, with their titles, and the endpoints of which the user may see some current result."""
    indexed = ("run", "by", "endpoint", "metric", "band_only")
    rows = ResultRow.objects.filter(run__in=Run.objects.filter(study=access.study, is_current=True))
    kinds = rows.values(*indexed).annotate(most=Max("subjects"))
    keys, endpoints = set(), set()
    for _, by, endpoint, key, band_only, most in sql.tuples(kinds, (*indexed, "most")):
        if key in METRICS and (access.unblinded or _is_safe(METRICS[key], by, band_only, most)):
            keys.add(key)
            endpoints.add(endpoint)
    return {key: METRICS[key].title for key in METRICS if key in keys}, sorted(endpoints - {""})


def _is_safe(metric: Metric, by: str, band_only: bool, subjects: int) -> bool:
    """Whether blinded users may have such a result at all."""
    if by in metric.hidden_by or (band_only and not metric.band_is_safe):
        return False
    is_pooled = metric.blinded in (Blinded.POOLED, Blinded.ROUNDED)
    return subjects >= FEWEST_SUBJECTS if is_pooled else metric.blinded is Blinded.EXACT


def _present(figure: Figure, names: Mapping[str, str] | None) -> bool:
    """Make the figure fit for the unblinded, who have `names`, or for the blinded. False if they can't have it."""
    metric = METRICS[figure.metric]
    if metric.bands and figure.value is not None:
        figure.band = metric.bands.of(figure.value)
    figure.group_key = figure.group
    if names is not None:
        if figure.by in BY_READER and figure.group:
            figure.group = "|".join(names[code] for code in figure.group.split("|"))
        return True
    if not _is_safe(metric, figure.by, figure.band_only, figure.subjects):
        return False
    if figure.by in BY_READER:
        figure.group = figure.group_key = "|".join(sorted(figure.group.split("|")))
    if metric.blinded is not Blinded.ROUNDED:
        return True
    figure.rounded = True
    figure.value, figure.low, figure.high = (
        None if number is None or figure.band_only else round(number, 2) + 0.0
        for number in (figure.value, figure.low, figure.high)
    )
    figure.method = figure.method.partition(";")[0]  # which interval applied says something about the table
    if figure.status == UNDEFINED:
        figure.reason = "It can't be computed from the data and settings so far."
    return True


def detail(access: Access, name: str, endpoint: str = "", group: str = "", runs: Q = CURRENT) -> Columns | None:
    """A detail table, or None if there is none that this user may see."""
    table = DETAILS[name]
    if not (access.unblinded or table.safe):
        return None
    stored = DetailRow.objects.filter(runs, run__study=access.study, name=name, endpoint=endpoint, group=group)
    columns: Columns | None = stored.values_list("columns", flat=True).first()
    if columns is None:
        return None
    if access.unblinded:
        names = reader_names([access.study.pk])[access.study.pk] if table.readers else {}
        return _named(columns, table, names)
    keys = [columns[column] for column in table.readers if column in table.safe]
    order = sorted(range(len(columns[table.safe[0]])), key=lambda row: [key[row] for key in keys])
    return {column: [columns[column][row] for row in order] for column in table.safe}


def every_detail(access: Access, name: str) -> list[dict[str, Any]]:
    """For the unblinded, all current tables of that name, whose groups are reader codes after an optional "basis:"."""
    access.require_unblinded()
    names = reader_names([access.study.pk])[access.study.pk]
    stored = DetailRow.objects.filter(CURRENT, run__study=access.study, name=name).order_by("id")
    tables = []
    for endpoint, label, columns in stored.values_list("endpoint", "group", "columns"):
        basis, _, codes = label.rpartition(":")
        group = "|".join(names.get(code, code) for code in codes.split("|"))
        rows = as_rows(_named(columns, DETAILS[name], names))
        tables.append({"endpoint": endpoint, "basis": basis, "group": group, "rows": rows})
    return tables


def _named(columns: Columns, table: DetailTable, names: Mapping[str, str]) -> Columns:
    return columns | {column: [names.get(code, code) for code in columns[column]] for column in table.readers}


def as_rows(columns: Columns | None) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)] if columns else []
