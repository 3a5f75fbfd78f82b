"""The look of every chart, and the charts that several topics share.

A chart is a plain Plotly specification: building `graph_objects` would cost more than the rest of a page.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.metrics.declarations import Metric
from apps.metrics.figures import Figure

Spec = dict[str, Any]

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
INK, MUTED, GRID = "#1b2733", "#566575", "#e6ebf0"
_AXIS = {
    "gridcolor": GRID,
    "linecolor": "#c4ced8",
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 10, "font": {"size": 13, "color": MUTED}},
}
TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "colorway": PALETTE,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 16, "t": 28, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


@dataclass(frozen=True)
class Chart:
    """A chart, and the table that goes beneath it."""

    title: str
    traces: list[Spec]
    layout: Spec
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @property
    def spec(self) -> Spec:
        return {"data": self.traces, "layout": {"template": TEMPLATE, "height": 320, **self.layout}}


def plain(text: object) -> str:
    """Users' text for a label or hover. Plotly would otherwise render its tags and links, and fill in its %{…}."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def axis(title: str, **options: Any) -> Spec:
    return {"title": {"text": plain(title)}, **options}


def categories(labels: Sequence[str], **options: Any) -> Spec:
    """An axis with a label at each of 0, 1, 2…, so that labels which look like numbers or dates stay labels."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(label) for label in labels]}
    # By default, Plotly drops a label that passes the chart's edge, as the last one does on a phone.
    return {**ticks, "ticklabeloverflow": "allow", **options}


def line(at: float | str, label: str, *, vertical: bool = False, color: str = MUTED, dash: str = "dash") -> Spec:
    """A labelled reference line across the plot, for `layout.shapes`."""
    along, across = ("x", "y") if vertical else ("y", "x")
    return {
        "type": "line",
        f"{along}0": at,
        f"{along}1": at,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": color, "width": 1.5, "dash": dash},
        "label": {"text": plain(label), "textposition": "end", "font": {"size": 11, "color": color}},
    }


def forest(title: str, metric: Metric, rows: Sequence[tuple[str, Figure]], note: str = "") -> Chart | None:
    """Labelled estimates with their intervals, over the metric's bands and beside its target."""
    drawn = [(label, figure, figure.value) for label, figure in rows if figure.value is not None]
    if not drawn:
        return None
    factor = metric.unit.factor
    values = [value * factor for _, _, value in drawn]
    lows = [(value if figure.low is None else figure.low) * factor for _, figure, value in drawn]
    highs = [(value if figure.high is None else figure.high) * factor for _, figure, value in drawn]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": values,
        "y": list(range(len(drawn))),
        "error_x": {
            "array": [high - value for high, value in zip(highs, values, strict=True)],
            "arrayminus": [value - low for low, value in zip(lows, values, strict=True)],
            "color": MUTED,
            "thickness": 1.5,
            "width": 0,
        },
        "marker": {
            "opacity": 1,
            "size": [10 if figure.by else 14 for _, figure, _ in drawn],
            "symbol": ["circle" if figure.by else "diamond" for _, figure, _ in drawn],
            "color": [VERMILION if figure.flag else BLUE for _, figure, _ in drawn],
        },
        "hovertext": [
            f"{plain(label)}<br>{f.text} ({f.interval or 'no interval'}), n = {f.n:,}" for label, f, _ in drawn
        ],
        "hoverinfo": "text",
    }
    target = next((figure.target for _, figure, _ in drawn if figure.target is not None), None)
    # High coefficients need no empty lower half, which would crowd the upper bands' names.
    start = 0.4 if factor == 1 and min(*lows, 1 if target is None else target) > 0.5 else 0
    floor, ceiling = min(start, *lows) - 0.02 * factor, max(factor, *highs) * 1.02
    shapes, annotations = _bands(metric, floor, ceiling)
    if target is not None:
        shapes.append(line(target * factor, "", vertical=True, color=INK))
        note = f"{note} The dashed line is the target, {metric.unit.text(target)}.".strip()
    labels = [f"{label} ⚑" if figure.flag else label for label, figure, _ in drawn]
    layout = {
        "height": 100 + 32 * len(drawn),
        "xaxis": axis(
            f"{metric.title}, with 95% interval",
            range=[floor, ceiling],
            ticksuffix=metric.unit.suffix,
            showgrid=not metric.bands,
            fixedrange=True,
        ),
        "yaxis": categories(
            labels, range=[len(drawn) - 0.5, -0.5], showgrid=False, fixedrange=True, ticklabelstandoff=6
        ),
        "shapes": shapes,
        "annotations": annotations,
    }
    table = [(label, f.text, f.interval, f.n, f.band, f.verdict[1]) for label, f, _ in drawn]
    return Chart(title, [trace], layout, ("", metric.title, "95% interval", "n", "Band", "Verdict"), table, note)


def _bands(metric: Metric, floor: float, ceiling: float) -> tuple[list[Spec], list[Spec]]:
    if metric.bands is None:
        return [], []
    edges = [floor, *metric.bands.edges, ceiling]
    shapes, annotations = [], []
    for at, name in enumerate(metric.bands.names):
        if edges[at + 1] < floor + 0.05:
            continue
        edges[at] = max(edges[at], floor)
        fill = f"rgba(0,114,178,{0.02 + 0.035 * at:.3f})"
        span = {"x0": edges[at], "x1": edges[at + 1], "yref": "paper", "y0": 0, "y1": 1}
        shapes.append({"type": "rect", **span, "fillcolor": fill, "line": {"width": 0}, "layer": "below"})
        if edges[at + 1] - edges[at] < 0.08 * (ceiling - floor):  # its name would run into the next
            continue
        place = {"x": (edges[at] + edges[at + 1]) / 2, "yref": "paper", "y": 1, "yanchor": "bottom"}
        font = {"size": 11, "color": MUTED}
        annotations.append({**place, "name": "band", "text": name, "showarrow": False, "font": font})
    return shapes, annotations
