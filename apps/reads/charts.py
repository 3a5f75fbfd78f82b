"""Charts of agreement. Those of single reads are only for the unblinded."""

from collections.abc import Sequence

from apps.metrics.charts import BLUE, MUTED, VERMILION, Chart, Spec, axis, categories, forest, line, plain
from apps.metrics.declarations import METRICS
from apps.metrics.figures import Figure, first
from apps.metrics.presenter import Columns

PLOTTED = 15
#: The coefficients that are drawn for each pair and reader.
LEADING = ("kappa", "weighted_kappa", "icc_agreement", "ccc")


def confusion(table: Columns, first: str, second: str) -> Chart:
    levels, counts = table["level"], table["counts"]
    heat = {
        "type": "heatmap",
        "z": counts,
        "texttemplate": "%{z}",
        "textfont": {"size": 14},
        "colorscale": [[0, "#f4f8fb"], [1, BLUE]],
        "zmin": 0,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    fixed = {"showgrid": False, "fixedrange": True}
    layout = {
        "height": max(340, 100 + 36 * len(levels)),
        "xaxis": axis(second, **categories(levels, side="top", **fixed)),
        "yaxis": axis(first, **categories(levels, autorange="reversed", ticklabelstandoff=6, **fixed)),
    }
    rows = [(level, *row) for level, row in zip(levels, counts, strict=True)]
    note = "Agreements lie on the diagonal. More cases on one side of it suggest a reader who calls higher."
    return Chart("Who said what", [heat], layout, (f"{first} ↓ {second} →", *levels), rows, note)


def scatter(points: Columns, first: str, second: str, cases: int) -> Chart:
    both = points["first"] + points["second"]
    equality = {"type": "line", "x0": min(both), "y0": min(both), "x1": max(both), "y1": max(both)}
    layout = {
        "height": 380,
        "xaxis": axis(first),
        "yaxis": axis(second),
        "shapes": [{**equality, "line": {"color": MUTED, "width": 1.5, "dash": "dash"}}],
    }
    rows = list(zip(points["case"], points["first"], points["second"], strict=True))
    note = f"The dashed line is equality.{_thinned(points, cases)}"
    return Chart(
        "One reader against the other",
        [_dots(points, points["first"], points["second"])],
        layout,
        ("Case", first, second),
        rows,
        note,
    )


def bland_altman(points: Columns, first: str, second: str, cases: int, limits: Sequence[Figure]) -> Chart:
    pairs = list(zip(points["first"], points["second"], strict=True))
    means, gaps = [round((a + b) / 2, 10) for a, b in pairs], [round(a - b, 10) for a, b in pairs]
    lines = [
        line(f.value, f"{f.title} {f.text}", **({"dash": "solid"} if f.metric == "bias" else {"color": VERMILION}))  # type: ignore[arg-type]
        for f in limits
        if f.value is not None
    ]
    layout = {"height": 380, "xaxis": axis("Mean of the two"), "yaxis": axis(f"{first} − {second}"), "shapes": lines}
    rows = list(zip(points["case"], means, gaps, strict=True))
    note = f"About 95% of differences should lie between the limits.{_thinned(points, cases)}"
    return Chart("Bland–Altman plot", [_dots(points, means, gaps)], layout, ("Case", "Mean", "Difference"), rows, note)


def _dots(points: Columns, x: list[float], y: list[float]) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": {"color": BLUE, "size": 7, "opacity": 0.6},
        "hovertext": [plain(case) for case in points["case"]],
        "hoverinfo": "x+y+text",
    }


def _thinned(points: Columns, cases: int) -> str:
    shown = len(points["case"])
    return (
        f" It shows {shown:,} of {cases:,} cases: the most unusual differences, and a spread of the rest."
        if shown < cases
        else ""
    )


def by_group(figures: Sequence[Figure], metric: str, basis: str, by: str) -> Chart | None:
    """A forest of reader pairs or of readers. Blinded users get it too."""
    members = [figure for figure in figures if (figure.metric, figure.basis, figure.by) == (metric, basis, by)]
    note = ""
    if len(members) > PLOTTED:
        note = f"The {PLOTTED} lowest of {len(members)}; the rest are under All results."
        members = sorted(members, key=lambda figure: figure.badness)[:PLOTTED]
    rows = [(figure.group_label, figure) for figure in members]
    if len(members) != 1 and (whole := first(figures, metric, basis=basis)):
        rows.insert(0, ("All readers", whole))
    title = METRICS[metric].title + (" by reader pair" if by == "pair" else " within each reader")
    return forest(title, METRICS[metric], rows, note)
