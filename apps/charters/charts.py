from datetime import date

from django.db.models import Q

from apps.charters.analysis import CRO, SPONSOR
from apps.metrics.charts import BLUE, MUTED, ORANGE, Chart, categories
from apps.metrics.presenter import CURRENT, Columns, detail
from apps.records.columns import day_words
from apps.studies.access import Access

MS_PER_DAY = 86_400_000
LANES = {CRO: ("With the CRO", BLUE), SPONSOR: ("With the sponsor", ORANGE), "": ("No drafts recorded", MUTED)}


def all_charts(access: Access, runs: Q = CURRENT) -> list[Chart | None]:
    return [timeline(detail(access, "charter_periods", runs=runs))]


def timeline(periods: Columns | None) -> Chart | None:
    if not periods:
        return None
    spans = [
        (holder, date.fromisoformat(start), date.fromisoformat(end))
        for holder, start, end in zip(periods["holder"], periods["start"], periods["end"], strict=True)
    ]
    lanes = [holder for holder in LANES if holder in periods["holder"]]
    rows = [(LANES[holder][0], day_words(start), day_words(end), (end - start).days) for holder, start, end in spans]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [lanes.index(holder) for holder, _, _ in spans],
        "base": periods["start"],
        "x": [days * MS_PER_DAY for *_, days in rows],
        "width": 0.6,
        "marker": {"color": [LANES[holder][1] for holder, _, _ in spans], "cornerradius": 4},
        "text": [f"{days} d" for *_, days in rows],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "hovertext": [f"{who}<br>{start} to {end}: {days} days" for who, start, end, days in rows],
        "hoverinfo": "text",
    }
    layout = {
        "height": 90 + 50 * len(lanes),
        "xaxis": {"type": "date", "tickformat": "%-d %b %Y"},
        "yaxis": categories(
            [LANES[lane][0] for lane in lanes],
            autorange="reversed",
            showgrid=False,
            fixedrange=True,
            ticklabelstandoff=8,
        ),
    }
    return Chart("Who held the draft", [bars], layout, ("Held", "From", "To", "Days"), rows)
