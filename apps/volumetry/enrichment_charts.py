"""Charts of enrichment and of a trial plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Q

from apps.metrics.charts import BLUE, GREEN, INK, MUTED, PALETTE, VERMILION, Chart, Spec, axis, line
from apps.metrics.figures import Figure
from apps.studies.access import Access
from apps.volumetry import bases
from apps.volumetry.planner import Plan
from apps.volumetry.shown import Enrichment, endpoints, with_interval

Numbers = Sequence[float | None]
#: Only the trial planner needs the others.
CHARTED = ~Q(metric__startswith="eligibility")
_CUTOFF = "Cut-off (percentile of controls)"
_DASHES = ("dash", "dashdot", "solid")


def _curve(name: str, x: Numbers, y: Numbers, color: str, dash: str = "solid", **options: object) -> Spec:
    style = {"color": color, "width": 2, "dash": dash}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": style, **options}


def _band(name: str, edges: Sequence[tuple[float, float, float]], color: str, opacity: float) -> Spec:
    """From each x with its lower and upper edge."""
    x = [edge[0] for edge in edges]
    y = [edge[1] for edge in edges] + [edge[2] for edge in reversed(edges)]
    look = {"fill": "toself", "fillcolor": color, "opacity": opacity, "line": {"width": 0}, "hoverinfo": "skip"}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x + x[::-1],
        "y": y,
        "showlegend": bool(name),
        **look,
    }


def _around(shown: Enrichment, metric: str, basis: str, by: str, sds: int) -> list[tuple[float, float, float]]:
    spreads = ((f, shown.value(f"{metric}_sd", basis, by, f.group)) for f in shown.all(metric, basis, by))
    return [
        (int(f.group), f.value - sds * sd, f.value + sds * sd)
        for f, sd in spreads
        if f.value is not None and sd is not None
    ]


def effect_size(shown: Enrichment, whole: Figure) -> Chart | None:
    """Cavedo's figure 3, for the measure of this unenriched effect size."""
    measure = whole.basis
    figures = shown.all("effect_size", measure, "percentile")
    if whole.value is None or all(figure.value is None for figure in figures):
        return None
    bands = {sds: _around(shown, "noise_effect_size", measure, "percentile", sds) for sds in (2, 1)}
    traces = [_band(f"± {sds} SD", edges, BLUE, 0.3 / sds) for sds, edges in bands.items() if edges]
    x = [int(figure.group) for figure in figures]
    traces.append(_curve("Enriched", x, [figure.value for figure in figures], INK, hovertemplate="%{x}: %{y:.2f}"))
    traces.append(_curve("Unenriched", [x[0], x[-1]], [whole.value] * 2, VERMILION, "dash", hoverinfo="y"))
    # Away from 0 is up for every measure, so that higher always means a smaller trial.
    y = axis("Effect size", autorange="reversed" if whole.value < 0 else True)
    layout = {"xaxis": axis(_CUTOFF), "yaxis": y, "legend": {"traceorder": "reversed"}}
    noisy = ("noise_effect_size", "noise_effect_size_sd")
    rows = [
        (
            f.group,
            shown.value("enrichment_cutoff", "", f.by, f.group),
            f.n,
            f.value,
            f.low,
            f.high,
            *(shown.value(metric, measure, f.by, f.group) for metric in noisy),
        )
        for f in figures
    ]
    header = ("Percentile", "Cut-off (mm³)", "n", "Effect size", "Low", "High", "Mean under noise", "SD under noise")
    noise = shown.get("enrichment_noise_pct", bases.RETEST)
    note = f"Unenriched: {with_interval(whole)}, n = {whole.n:,}."
    if noise:
        note += f" The bands show retest noise of {noise.text}, not sampling error." if bands[1] else f" {noise.reason}"
    return Chart(f"{measure}: effect size by cut-off", traces, layout, header, rows, note)


def _horizons(shown: Enrichment) -> list[tuple[Figure, str, str]]:
    """Each AUC that there is, with its colour and dash."""
    styled = zip(shown.all("conversion_auc"), PALETTE, _DASHES, strict=False)
    return [(figure, color, dash) for figure, color, dash in styled if figure.value is not None]


def roc(shown: Enrichment) -> Chart | None:
    traces, rows = [], []
    for figure, color, dash in _horizons(shown):
        if points := shown.detail("roc", figure.basis):
            x, y = points["false_positive"], points["true_positive"]
            traces.append(_curve(f"{figure.basis} months", [0, *x], [0, *y], color, dash))
            rows += [(figure.basis, at * shown.scale, *rest) for at, *rest in zip(points["cutoff"], x, y, strict=True)]
    chance = _curve("", [0, 1], [0, 1], MUTED, "dot", showlegend=False, hoverinfo="skip")
    layout = {"height": 380, "xaxis": axis("1 − specificity"), "yaxis": axis("Sensitivity")}
    header = ("Month", "Cut-off (mm³)", "1 − specificity", "Sensitivity")
    note = "A low adjusted volume predicts conversion. The dotted line is chance."
    return Chart("ROC for conversion", [*traces, chance], layout, header, rows, note) if traces else None


def auc_under_noise(shown: Enrichment) -> Chart | None:
    """Cavedo's figure 2."""
    traces, rows = [], []
    for figure, color, dash in _horizons(shown):
        levels = shown.all("noise_auc", figure.basis, "noise")
        traces.append(_band("", _around(shown, "noise_auc", figure.basis, "noise", 1), color, 0.15))
        x, y = [int(level.group) for level in levels], [level.value for level in levels]
        traces.append(_curve(f"{figure.basis} months", x, y, color, dash, hovertemplate="%{x}: %{y:.3f}"))
        rows += [(f.basis, f.group, f.value, shown.value("noise_auc_sd", f.basis, f.by, f.group)) for f in levels]
    marks = [line(value, "", vertical=True, color=INK) for *_, value in shown.noises]
    beside = {"xanchor": "left", "yref": "paper", "yanchor": "bottom", "showarrow": False, "font": {"size": 11}}
    labels = [
        {"x": x, "y": 0.07 * at, "text": text, "bgcolor": "white", **beside}
        for at, (_, text, x) in enumerate(shown.noises)
    ]
    axes = {"xaxis": axis("Added noise (SD)", ticksuffix="%"), "yaxis": axis("AUC")}
    layout = {"height": 380, **axes, "shapes": marks, "annotations": labels}
    note = f"Mean ± SD of 10,000 draws.{' Upright lines mark the noise in the target subjects.' * bool(marks)}"
    header = ("Month", "Noise (%)", "Mean AUC", "SD")
    return Chart("AUC against added noise", traces, layout, header, rows, note) if traces else None


def of_plan(plan: Plan, quantity: str, title: str) -> Chart | None:
    """One of a design's quantities against the cut-off, with the chosen and the cheapest marked."""
    rows: list[tuple[Any, ...]] = [(design.percentile, *design.estimate(quantity)) for design in plan.designs]
    if not (drawn := [row for row in rows if row[1] is not None]):
        return None
    unenriched = plan.unenriched.estimate(quantity)[0]
    # An interval that nearly reaches no effect would flatten everything else.
    ceiling = 2 * max(unenriched or 0, sorted(row[1] for row in drawn)[len(drawn) // 2])
    edges = [(at, low, min(high or ceiling, ceiling)) for at, _, low, high in drawn if low is not None]
    x, y = [row[0] for row in drawn], [row[1] for row in drawn]
    traces = [_band("", edges, BLUE, 0.15), _curve("Enriched", x, y, BLUE, hovertemplate="%{x}: %{y:,.0f}")]
    if unenriched is not None:
        traces.append(_curve("Unenriched", [x[0], x[-1]], [unenriched] * 2, VERMILION, "dash", hoverinfo="y"))
    for name, design, color, symbol in (
        ("Cheapest", plan.cheapest, GREEN, "star"),
        ("Chosen", plan.chosen, INK, "circle-open"),
    ):
        if design and design.percentile:
            marker = {"color": color, "symbol": symbol, "size": 14, "line": {"width": 2, "color": color}}
            point = _curve(name, [design.percentile], [design.estimate(quantity)[0]], color, hoverinfo="x+y")
            traces.append(point | {"mode": "markers", "marker": marker})
    layout = {"xaxis": axis(_CUTOFF), "yaxis": axis(title, rangemode="tozero")}
    note = "The shading is the 95% interval."
    return Chart(f"{title} by cut-off", traces, layout, ("Percentile", title, "Low", "High"), rows, note)


def for_reports(access: Access, runs: Q) -> Iterator[Chart]:
    for lead, *_ in endpoints(access, runs).values():
        shown = Enrichment(access, lead, CHARTED, runs=runs)
        for chart in (*(effect_size(shown, whole) for whole in shown.all("effect_size")), auc_under_noise(shown)):
            if chart:
                yield replace(chart, title=f"{chart.title} ({lead.series})")
