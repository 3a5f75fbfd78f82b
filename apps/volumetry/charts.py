"""Charts of reproducibility. Those with a point for each subject reach only the unblinded."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np
from django.db.models import Q

from apps.metrics.charts import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Chart,
    Spec,
    axis,
    categories,
    line,
    plain,
)
from apps.metrics.presenter import Columns
from apps.stats.estimate import Floats
from apps.studies.access import Access
from apps.volumetry import bases, diagnoses
from apps.volumetry.shown import REPRODUCIBILITY, Shown, by_any, endpoints
from apps.volumetry.units import MM3

#: Shape as well as colour tells the diagnoses apart.
_STAGES = {
    diagnoses.AD: (VERMILION, "triangle-up"),
    diagnoses.MCI: (GREEN, "square"),
    diagnoses.CONTROL: (BLUE, "circle"),
}
_OTHERS = ((ORANGE, "diamond"), (PURPLE, "cross"), (SKY, "x"), (MUTED, "star"))


def of_pairs(shown: Shown, basis: str) -> list[Chart]:
    """The Bland–Altman and scatter plots: Wolz's figures 1 and 2, and Cavedo's figure 1."""
    points, whole = shown.detail("volume_pairs", basis), shown.get("rms_cv", basis)
    if not (points and points["subject"] and whole):
        return []
    first, second = (np.array(points[scan]) * shown.scale for scan in ("first", "second"))
    series = _series(points)
    one, other = shown.scan_names(basis)
    drawn = len(first)
    thinned = f" It shows {drawn:,} of {whole.n:,} subjects: the most unusual, and a spread of the rest." * (
        drawn < whole.n
    )

    def chart(title: str, x: tuple[str, Floats], y: tuple[str, Floats], shapes: list[Spec], note: str) -> Chart:
        layout = {"height": 360, "xaxis": axis(x[0]), "yaxis": axis(y[0]), "shapes": shapes}
        rows = list(zip(points["subject"], points["diagnosis"], x[1].tolist(), y[1].tolist(), strict=True))
        header = ("Subject", "Diagnosis", x[0], y[0])
        traces = [trace | {"x": x[1][own].tolist(), "y": y[1][own].tolist()} for own, trace in series]
        return Chart(f"{title}: {bases.label(basis)}", traces, layout, header, rows, note + thinned)

    levels = {"signed_diff": "Mean", "loa_low": "−1.96 SD", "loa_high": "+1.96 SD"}
    lines = [
        line(
            figure.value,
            f"{label}: {MM3.number(figure.value, 0)}",
            color=INK,
            dash="solid" if label == "Mean" else "dash",
        )
        for metric, label in levels.items()
        if (figure := shown.get(metric, basis)) and figure.value is not None
    ]
    means, gaps = ((first + second) / 2).round(6), (first - second).round(6)
    ends = {f"{along}{at}": float(end([first, second])) for along in "xy" for at, end in enumerate((np.min, np.max))}
    equality = {"type": "line", **ends, "line": {"color": MUTED, "width": 1.5, "dash": "dash"}}
    between = "About 95% of differences lie between the dashed lines."
    return [
        chart("Bland–Altman", ("Mean of the two (mm³)", means), (f"{one} − {other} (mm³)", gaps), lines, between),
        chart("Scatter", (f"{one} (mm³)", first), (f"{other} (mm³)", second), [equality], "The line is equality."),
    ]


def _series(points: Columns) -> list[tuple[list[int], Spec]]:
    """For each diagnosis, its points' positions and its trace without coordinates."""
    series, unused, others = [], dict(_STAGES), cycle(_OTHERS)
    for diagnosis in diagnoses.in_order(points["diagnosis"]):
        own = [at for at, name in enumerate(points["diagnosis"]) if name == diagnosis]
        stage = diagnoses.stage(diagnosis)
        color, symbol = unused.pop(stage) if stage in unused else next(others)
        trace = {
            "type": "scatter",
            "mode": "markers",
            "name": plain(diagnosis or "No diagnosis"),
            "marker": {"color": color, "symbol": symbol, "size": 7, "opacity": 0.75},
            "hovertext": [plain(points["subject"][at]) for at in own],
            "hoverinfo": "x+y+text",
        }
        series.append((own, trace))
    return series


def limits(shown: Shown) -> Chart | None:
    """Each comparison's bias and limits of agreement, which need no subject's own figures."""
    rows = []
    for basis in shown.bases:
        for group in ("", *shown.groups("rms_cv", basis, "diagnosis")):
            labels = (basis, "diagnosis" if group else "", group)
            bias, low, high = (shown.value(key, *labels) for key in ("signed_diff_pct", "loa_low_pct", "loa_high_pct"))
            if bias is not None and low is not None and high is not None and (whole := shown.get("rms_cv", *labels)):
                rows.append((bases.label(basis), group, bias, low, high, whole.n))
    if not rows:
        return None
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [bias for _, _, bias, *_ in rows],
        "y": list(range(len(rows))),
        "error_x": {
            "array": [high - bias for *_, bias, _, high, _ in rows],
            "color": MUTED,
            "thickness": 1.5,
            "width": 4,
        },
        "marker": {
            "color": BLUE,
            "opacity": 1,
            "size": [8 if group else 13 for _, group, *_ in rows],
            "symbol": ["circle" if group else "diamond" for _, group, *_ in rows],
        },
        "hovertext": [f"{bias:.2f}% ({low:.2f} to {high:.2f}%), n = {n:,}" for *_, bias, low, high, n in rows],
        "hoverinfo": "text",
    }
    layout = {
        "height": 110 + 30 * len(rows),
        "xaxis": axis("Difference", ticksuffix="%"),
        "yaxis": categories(
            [group or basis for basis, group, *_ in rows],
            range=[len(rows) - 0.5, -0.5],
            showgrid=False,
            fixedrange=True,
        ),
        "shapes": [line(0, "", vertical=True)],
    }
    header = ("Comparison", "Diagnosis", "Bias (%)", "Lower limit (%)", "Upper limit (%)", "n")
    note = "The marker is the bias. About 95% of subjects' differences lie within the bar."
    return Chart(f"Limits of agreement: {shown.endpoint.series}", [trace], layout, header, rows, note)


def for_reports(access: Access, runs: Q) -> Iterator[Chart | None]:
    for lead, *_ in endpoints(access, runs).values():
        shown = Shown(access, lead, REPRODUCIBILITY, by_any(()), runs=runs)
        yield limits(shown)
        for basis in shown.bases:
            yield from (replace(chart, title=f"{chart.title} ({lead.series})") for chart in of_pairs(shown, basis)[:1])
