from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.metrics import presenter, runs
from apps.metrics.charts import Chart, forest
from apps.metrics.declarations import METRICS
from apps.metrics.figures import Figure, attention, first
from apps.reads import charts
from apps.reads.datasets import ENDPOINTS
from apps.records import store
from apps.records.terms import reader_names
from apps.studies.access import Access, study_view

PLOTTED = ("kappa", "weighted_kappa", "icc_agreement", "ccc", "icc_oneway", "icc_consistency")
LIMITS = ("bias", "loa_low", "loa_high")
PAIRS_PLOTTED = 15


@study_view
def agreement(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    keys = sorted(store.rows_for(access, ENDPOINTS).values_list("key", flat=True), key=str.casefold)
    endpoint = request.GET["endpoint"] if request.GET.get("endpoint") in keys else next(iter(keys), "")
    figures = presenter.figures(access, run__analysis="readers", endpoint=endpoint)
    if not any(figure.n for figure in figures):
        figures = []
    context = {
        "access": access,
        "state": state,
        "endpoints": keys,
        "endpoint": endpoint,
        "attention": attention(figures),
        "cards": [figure for figure in figures if not figure.by and figure.metric not in LIMITS],
        "forests": [_forest(figures, metric) for metric in PLOTTED],
        "pair_bands": [figure for figure in figures if figure.by and figure.band and figure.value is None],
        **(_pair(access, figures, request.GET.get("pair", "")) if access.unblinded else {}),
    }
    return render(request, "reads/agreement.html", context)


def _forest(figures: Sequence[Figure], metric: str) -> Chart | None:
    pairs = [figure for figure in figures if figure.metric == metric and figure.by == "pair"]
    note = ""
    if len(pairs) > PAIRS_PLOTTED:
        note = f"The {PAIRS_PLOTTED} lowest of {len(pairs)} pairs; the rest are under All results."
        pairs = sorted(pairs, key=lambda figure: figure.badness)[:PAIRS_PLOTTED]
    rows = [(figure.group_label, figure) for figure in pairs]
    if len(pairs) != 1 and (whole := first(figures, metric)):
        rows.insert(0, ("All readers", whole))
    return forest(f"{METRICS[metric].title} by reader pair", METRICS[metric], rows, note)


def _pair(access: Access, figures: Sequence[Figure], wanted: str) -> dict[str, Any]:
    """The chosen pair's charts; at first, those of the pair that agrees least."""
    pairs = {f.group_key: f for f in figures if f.by == "pair" and f.metric in ("kappa", "icc_agreement")}
    if not pairs:
        return {}
    pair = pairs.get(wanted) or min(pairs.values(), key=lambda figure: figure.badness)
    names = reader_names([access.study.pk])[access.study.pk]
    one, other = (names[code] for code in pair.group_key.split("|"))
    limits = [figure for figure in figures if figure.group_key == pair.group_key and figure.metric in LIMITS]
    drawn = []
    if table := presenter.detail(access, "points" if limits else "confusion", pair.endpoint, pair.group_key):
        drawn = (
            [charts.scatter(table, one, other, pair.n), charts.bland_altman(table, one, other, pair.n, limits)]
            if limits
            else [charts.confusion(table, one, other)]
        )
    return {"pairs": pairs.values(), "pair": pair, "limits": limits, "pair_charts": drawn}
