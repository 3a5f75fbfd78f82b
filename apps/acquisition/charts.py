from collections.abc import Sequence
from datetime import date, timedelta

from django.db.models import Q

from apps.metrics import presenter
from apps.metrics.charts import BLUE, Chart, axis, categories, plain
from apps.metrics.figures import Figure
from apps.metrics.presenter import Columns
from apps.records.columns import day_words
from apps.studies.access import Access


def all_charts(access: Access, runs: Q = presenter.CURRENT) -> list[Chart | None]:
    figures = presenter.figures(access, runs=runs, run__analysis="amendments")
    return [by_modality(figures), over_time(presenter.detail(access, "amendment_dates", runs=runs))]


def by_modality(figures: Sequence[Figure]) -> Chart | None:
    counted = sorted((f for f in figures if f.by == "modality" and f.value is not None), key=lambda f: f.badness)
    if not any(figure.value for figure in counted):
        return None
    most = max(figure.value or 0 for figure in counted)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [figure.value for figure in counted],
        "y": list(range(len(counted))),
        "text": [figure.text for figure in counted],
        "textposition": "outside",
        "width": 0.55,
        "marker": {"color": BLUE, "cornerradius": 4},
        "hoverinfo": "skip",
    }
    layout = {
        "height": max(260, 100 + 40 * len(counted)),
        "xaxis": axis("Technical amendments", range=[0, most * 1.1 + 0.5], dtick=most // 8 + 1, fixedrange=True),
        "yaxis": categories(
            [f.group for f in counted],
            range=[len(counted) - 0.5, -0.5],
            showgrid=False,
            fixedrange=True,
            ticklabelstandoff=8,
        ),
    }
    rows = [(figure.group, figure.text, figure.n, figure.verdict[1]) for figure in counted]
    return Chart("By modality", [bars], layout, ("Modality", "Technical", "All log entries", "Verdict"), rows)


def over_time(dates: Columns | None) -> Chart | None:
    if not dates or not dates["date"]:
        return None
    entries = list(zip(dates["date"], dates["modality"], dates["reference"], strict=True))
    rows = [(day_words(date.fromisoformat(day)), modality, reference) for day, modality, reference in entries]
    traces = []
    for modality in sorted(set(dates["modality"])):
        own = [at for at, name in enumerate(dates["modality"]) if name == modality]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": plain(modality),
                "x": [dates["date"][at] for at in own],
                "y": list(range(1, len(own) + 1)),
                "line": {"shape": "hv"},
                "marker": {"size": 9},
                "hovertext": [plain(" · ".join(rows[at])) for at in own],
                "hoverinfo": "text",
            }
        )
    # Left to itself, Plotly spreads a single date over a few hours, and prints that day at every tick.
    first, last = (date.fromisoformat(pick(dates["date"])) for pick in (min, max))
    margin = max((last - first) // 20, timedelta(days=7))
    span = [(first - margin).isoformat(), (last + margin).isoformat()]
    layout = {
        "height": 260,
        "showlegend": True,
        "xaxis": {"type": "date", "tickformat": "%-d %b %Y", "nticks": 5, "range": span},
        "yaxis": axis("Running total", rangemode="tozero", dtick=len(entries) // 8 + 1),
    }
    return Chart("Over time", traces, layout, ("Date", "Modality", "Reference"), rows)
