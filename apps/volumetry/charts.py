"""Charts of reproducibility. Those with a point for each subject reach only the unblinded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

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
    first, second = ([volume * shown.scale for volume in points[scan]] for scan in ("first", "second"))
    one, other = shown.scan_names(basis)
    drawn = len(first)
    thinned = f" It shows {drawn:,} of {whole.n:,} subjects, the largest differences among them." * (drawn < whole.n)

    def chart(
        title: str, x: tuple[str, list[float]], y: tuple[str, list[float]], shapes: list[Spec], note: str
    ) -> Chart:
        layout = {"height": 360, "xaxis": axis(x[0]), "yaxis": axis(y[0]), "shapes": shapes}
        rows = list(zip(points["subject"], points["diagnosis"], x[1], y[1], strict=True))
        header = ("Subject", "Diagnosis", x[0], y[0])
        return Chart(f"{title}: {bases.label(basis)}", _dots(points, x[1], y[1]), layout, header, rows, note + thinned)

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
    means = [round((a + b) / 2, 6) for a, b in zip(first, second, strict=True)]
    gaps = [round(a - b, 6) for a, b in zip(first, second, strict=True)]
    ends = {f"{along}{at}": end(first + second) for along in "xy" for at, end in enumerate((min, max))}
    equality = {"type": "line", **ends, "line": {"color": MUTED, "width": 1.5, "dash": "dash"}}
    between = "About 95% of differences lie between the dashed lines."
    return [
        chart("Bland–Altman", ("Mean of the two (mm³)", means), (f"{one} − {other} (mm³)", gaps), lines, between),
        chart("Scatter", (f"{one} (mm³)", first), (f"{other} (mm³)", second), [equality], "The line is equality."),
    ]


def _dots(points: Columns, x: Sequence[float], y: Sequence[float]) -> list[Spec]:
    traces, unused, others = [], dict(_STAGES), cycle(_OTHERS)
    for diagnosis in diagnoses.in_order(points["diagnosis"]):
        own = [at for at, name in enumerate(points["diagnosis"]) if name == diagnosis]
        stage = diagnoses.stage(diagnosis)
        color, symbol = unused.pop(stage) if stage in unused else next(others)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": plain(diagnosis or "No diagnosis"),
                "x": [x[at] for at in own],
                "y": [y[at] for at in own],
                "marker": {"color": color, "symbol": symbol, "size": 7, "opacity": 0.75},
                "hovertext": [plain(points["subject"][at]) for at in own],
                "hoverinfo": "x+y+text",
            }
        )
    return traces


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
