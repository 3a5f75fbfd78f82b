"""Charts of adjudication and of single readers."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby

import numpy as np

from apps.metrics.charts import BLUE, INK, MUTED, ORANGE, PALETTE, VERMILION, Chart, Spec, axis, categories, plain
from apps.metrics.figures import Figure
from apps.metrics.presenter import Columns
from apps.metrics.results import RED
from apps.metrics.units import RATE
from apps.reads import published
from apps.reads.scales import COMBINED
from apps.reads.screening import BUDGET
from apps.stats import exact

#: One tail of a control chart's three standard deviations.
CONTROL_TAIL = 0.00135
#: With more readers than this, a funnel names only those who are flagged.
NAMED = 3


def _percent(figures: Sequence[Figure]) -> list[float]:
    return [100 * (figure.value or 0) for figure in figures]


def _whiskers(figures: Sequence[Figure], color: str = MUTED) -> Spec:
    ends = [(f.value or 0, f.low or 0, f.high or 0) for f in figures]
    above, below = [100 * (high - value) for value, _, high in ends], [100 * (value - low) for value, low, _ in ends]
    return {"array": above, "arrayminus": below, "color": color, "thickness": 1.2, "width": 0}


def _hover(figures: Sequence[Figure], labels: Sequence[str]) -> Spec:
    texts = [
        f"{plain(label)}<br>{f.text} ({f.interval}), n = {f.n:,}" for label, f in zip(labels, figures, strict=True)
    ]
    return {"hovertext": texts, "hoverinfo": "text"}


def denominators(figures: Sequence[Figure]) -> Chart | None:
    rates = [f for f in figures if f.metric == "adjudication_rate" and not f.by and f.value is not None]
    if not rates:
        return None
    labels = [f"{f.basis_label} (trigger)" if f.headline and f.basis != COMBINED else f.basis_label for f in rates]
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "This study",
        "x": _percent(rates),
        "y": list(range(len(rates))),
        "width": 0.55,
        "marker": {"color": [BLUE if figure.headline else "#a9cde4" for figure in rates]},
        "error_x": _whiskers(rates, INK),
        **_hover(rates, labels),
    }
    like = [published.beside(f.comparison, f.basis, f.headline) for f in rates]
    marks = [(at, known) for at, own in enumerate(like) for known in own]
    diamonds = {
        "type": "scatter",
        "mode": "markers",
        "name": "Published",
        "x": [100 * known.rate for _, known in marks],
        "y": [at for at, _ in marks],
        "marker": {"symbol": "diamond", "size": 11, "color": ORANGE, "line": {"color": "white", "width": 1}},
        "hovertext": [f"{known.source}: {RATE.text(known.rate)}" for _, known in marks],
        "hoverinfo": "text",
    }
    layout = {
        "height": max(100 + 38 * len(rates), 320),
        "showlegend": bool(marks),
        "xaxis": axis("Discordant, with 95% interval", range=[0, 100], ticksuffix="%", fixedrange=True),
        "yaxis": categories(labels, autorange="reversed", showgrid=False, fixedrange=True, ticklabelstandoff=6),
    }
    rows = [(label, f.text, f.interval, f.n) for label, f in zip(labels, rates, strict=True)]
    return Chart(
        "The same reads under each denominator", [bars, diamonds], layout, ("Basis", "Rate", "95% interval", "n"), rows
    )


def trend(title: str, figures: Sequence[Figure], by: str, along: str, note: str) -> Chart | None:
    """A line for each basis, across the groups of a breakdown."""
    shown = [figure for figure in figures if figure.by == by and figure.value is not None]
    steps = sorted({figure.group for figure in shown}, key=lambda group: (len(group), group))
    if len(steps) < 2:
        return None
    bases = list(dict.fromkeys(figure.basis for figure in shown))
    shown.sort(key=lambda figure: bases.index(figure.basis))
    traces = []
    for at, (_, members) in enumerate(groupby(shown, lambda figure: figure.basis)):
        own, color = list(members), PALETTE[at % len(PALETTE)]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": own[0].basis_label,
                "x": [steps.index(figure.group) for figure in own],
                "y": _percent(own),
                "line": {"color": color},
                **({"error_y": _whiskers(own, color)} if len(bases) < 3 else {}),
                **_hover(own, [f"{figure.basis_label}, {figure.group}" for figure in own]),
            }
        )
    layout = {
        "showlegend": True,
        "xaxis": axis(along, **categories(steps, showgrid=False, fixedrange=True)),
        "yaxis": axis("Discordant", rangemode="tozero", ticksuffix="%", fixedrange=True),
    }
    rows = [(f.group, f.basis_label, f.text, f.interval, f.n) for f in shown]
    return Chart(title, traces, layout, (along, "Basis", "Rate", "95% interval", "n"), rows, note)


def _limit_lines(
    x: Sequence[float], limits: Sequence[np.ndarray], name: str, dash: str, shape: str = "linear"
) -> list[Spec]:
    style = {"type": "scatter", "mode": "lines", "name": name, "legendgroup": name, "hoverinfo": "skip", "x": list(x)}
    line = {"color": MUTED, "width": 1.2, "dash": dash, "shape": shape}
    return [
        {**style, "y": (100 * y).round(2).tolist(), "line": line, "showlegend": not at} for at, y in enumerate(limits)
    ]


def funnel(figures: Sequence[Figure], metric: str, counted: str) -> Chart | None:
    """Each reader's rate against their n, within the limits that chance alone allows."""
    readers = [f for f in figures if f.metric == metric and f.by == "reader" and f.value is not None]
    if len(readers) < 2:
        return None
    sizes = [figure.n for figure in readers]
    pooled = float(np.average(_percent(readers), weights=sizes)) / 100
    n = np.unique(np.linspace(max(min(sizes) * 0.5, 3), max(sizes) * 1.2 + 3, 40).astype(np.intp))
    tail = BUDGET[metric] / len(readers) / (2 if metric == "direction_rate" else 1)
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "showlegend": False,
        "x": sizes,
        "y": _percent(readers),
        "text": [plain(f.group + " ⚑" * bool(f.flag)) if f.flag or len(readers) <= NAMED else "" for f in readers],
        "textposition": "top center",
        "textfont": {"size": 11},
        "cliponaxis": False,
        "marker": {"size": 11, "color": [VERMILION if f.flag == RED else ORANGE if f.flag else BLUE for f in readers]},
        **_hover(readers, [figure.group for figure in readers]),
    }
    traces = [
        *_limit_lines(n.tolist(), [np.full(len(n), pooled)], "All readers", "solid"),
        *_limit_lines(n.tolist(), exact.limits(n, pooled, 0.025), "95%", "dot"),
        *_limit_lines(n.tolist(), exact.limits(n, pooled, tail), f"Allowing for {len(readers)} readers", "dash"),
        dots,
    ]
    title = readers[0].title
    layout = {"height": 360, "xaxis": axis(counted), "yaxis": axis(title, ticksuffix="%")}
    rows = [(f.group, f.text, f.interval, f.n, f.verdict[1]) for f in readers]
    note = "The limits are a guide. Flags come from exact tests that count each subject once."
    if metric == "direction_rate" and len(readers) > 2:
        note += " Once a reader stands out, the others are tested without that reader's subjects."
    return Chart(f"{title}: funnel plot", traces, layout, ("Reader", title, "95% interval", "n", "Verdict"), rows, note)


def control_charts(periods: Columns) -> list[Chart | None]:
    count = {name: np.array(values) for name, values in periods.items() if name != "from"}
    labels = [f"{date.fromisoformat(day):%b %Y}" for day in periods["from"]]
    leaning, all_leaning = count["higher"] + count["lower"], count["all_higher"] + count["all_lower"]
    return [
        _control(
            "Discordant subjects",
            labels,
            count["discordant"],
            count["subjects"],
            count["all_discordant"] / count["all_subjects"],
        ),
        _control("Calls higher", labels, count["higher"], leaning, count["all_higher"] / np.maximum(all_leaning, 1)),
    ]


def _control(title: str, labels: list[str], events: np.ndarray, n: np.ndarray, panel: np.ndarray) -> Chart | None:
    kept = np.flatnonzero(n)
    if len(kept) < 2:
        return None
    labels, events, n, panel = [labels[at] for at in kept], events[kept], n[kept], panel[kept]
    x, share, limits = list(range(len(n))), events / n, exact.limits(n, panel, CONTROL_TAIL)
    outside = (share < limits[0]) | (share > limits[1])
    own = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": "This reader",
        "x": x,
        "y": (100 * share).tolist(),
        "cliponaxis": False,
        "line": {"color": BLUE},
        "marker": {
            "size": 9,
            "color": np.where(outside, VERMILION, BLUE).tolist(),
            "symbol": np.where(outside, "diamond", "circle").tolist(),
        },
        "hovertext": [f"{label}: {count} of {size}" for label, count, size in zip(labels, events, n, strict=True)],
        "hoverinfo": "text",
    }
    traces = [
        *_limit_lines(x, [panel], "All readers", "solid", "hvh"),
        *_limit_lines(x, limits, "Control limits", "dash", "hvh"),
        own,
    ]
    layout = {
        "xaxis": axis("Read in the period from", **categories(labels, showgrid=False)),
        "yaxis": axis(title, range=[-2, 102], ticksuffix="%", fixedrange=True),
    }
    rows = list(
        zip(
            labels,
            events.tolist(),
            n.tolist(),
            map(RATE.text, panel),
            np.where(outside, "yes", "no").tolist(),
            strict=True,
        )
    )
    note = "The centre line is the whole panel in the same period, so a maturing trial doesn't look like drift."
    return Chart(
        f"{title} by read date",
        traces,
        layout,
        ("From", title, "Subjects", "All readers", "Outside limits"),
        rows,
        note,
    )
