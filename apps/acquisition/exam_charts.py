"""Charts of exam quality: its trend with each amendment, its causes, and the funnel of sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.db.models import Q

from apps.acquisition import exam_metrics as declared
from apps.acquisition.exam_metrics import METHOD_ISSUE_RATE, NOT_METHOD, QUALITY_ISSUE_RATE, SITE_ISSUE_RATE
from apps.acquisition.models import Cause
from apps.acquisition.quality import CAUSES, KINDS, amendment_label
from apps.metrics import presenter
from apps.metrics.charts import (
    BLUE,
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
from apps.metrics.figures import Figure
from apps.metrics.presenter import Columns
from apps.studies.access import Access

#: Of a site's several figures, the charts need one.
CHARTED = ~Q(by="site") | Q(basis=NOT_METHOD)


@dataclass(frozen=True)
class Effect:
    """An amendment, with the rates of its modality's exams on either side. Too few subjects leave a rate out."""

    label: str
    date: date
    before: Figure | None
    after: Figure | None
    method_before: Figure | None
    method_after: Figure | None

    @property
    def rates(self) -> tuple[Figure | None, ...]:
        return self.before, self.after, self.method_before, self.method_after


def all_charts(access: Access, runs: Q = presenter.CURRENT) -> list[Chart | None]:
    figures = presenter.figures(access, CHARTED, runs=runs, run__analysis="exams")
    limits = presenter.detail(access, "site_limits", runs=runs)
    return [trend(figures, effects(access, figures, runs)), causes(figures), funnel(figures, limits)]


def effects(access: Access, figures: Sequence[Figure], runs: Q = presenter.CURRENT) -> list[Effect]:
    log = presenter.detail(access, "amendment_dates", runs=runs)
    if not log:
        return []
    rates = {(f.group, f.metric, f.basis): f for f in figures if f.by == "amendment" and f.value is not None}
    sides = [(metric.key, side) for metric in (QUALITY_ISSUE_RATE, METHOD_ISSUE_RATE) for side in ("before", "after")]
    return [
        Effect(label, date.fromisoformat(day), *(rates.get((label, *side)) for side in sides))
        for label, day in zip(map(amendment_label, log["modality"], log["reference"]), log["date"], strict=True)
    ]


def _percent(figure: Figure) -> float:
    return 100 * (figure.value or 0)


def _hover(label: str, text: str, interval: str, exams: int) -> str:
    return f"{plain(label)}<br>{text} ({interval}) of {exams:,} exams"


def _middle(quarter: str) -> str:
    return f"{quarter[:4]}-{3 * int(quarter[-1]) - 1:02}-15"


def _caption(effect: Effect, at: int) -> Spec:
    """Neighbours take turns at two heights, so that they don't overlap."""
    change = f"<br>{effect.before.text} → {effect.after.text}" if effect.before and effect.after else ""
    place = {"x": str(effect.date), "yref": "paper", "y": 1 - 0.14 * (at % 2), "yanchor": "top"}
    look = {"showarrow": False, "bgcolor": "white", "font": {"size": 11, "color": MUTED}}
    return {"text": plain(effect.label) + change, **place, **look}


def trend(figures: Sequence[Figure], amendments: Sequence[Effect]) -> Chart | None:
    drawn = [f for f in figures if f.by == "quarter" and f.value is not None]
    if not drawn:
        return None
    traces, rows = [], []
    for metric, color, symbol in (
        (QUALITY_ISSUE_RATE, INK, "circle"),
        (METHOD_ISSUE_RATE, PURPLE, "square"),
        (SITE_ISSUE_RATE, BLUE, "diamond"),
    ):
        own = [figure for figure in drawn if figure.metric == metric.key]
        rows += [(figure.group, metric.title, figure.text, figure.interval, figure.n) for figure in own]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": metric.title,
                "x": [_middle(figure.group) for figure in own],
                "y": [_percent(figure) for figure in own],
                "marker": {"color": color, "size": 8, "symbol": symbol},
                "hovertext": [_hover(f"{metric.title}, {f.group}", f.text, f.interval, f.n) for f in own],
                "hoverinfo": "text",
                "cliponaxis": False,
            }
        )
    marks = [line(str(effect.date), "", vertical=True, dash="dot") for effect in amendments]
    highest = max(map(_percent, drawn)) or 1
    quarters = sorted({figure.group for figure in drawn})
    quarters = quarters[:: len(quarters) // 12 + 1]
    layout = {
        "height": 380,
        "showlegend": True,
        "xaxis": {"type": "date", "tickvals": list(map(_middle, quarters)), "ticktext": quarters, "showgrid": False},
        "yaxis": axis("Share of checked exams", ticksuffix="%", range=[0, highest * (1.45 if marks else 1.1)]),
        "shapes": marks,
        "annotations": [_caption(effect, at) for at, effect in enumerate(amendments)],
    }
    note = "Dotted lines are technical amendments, with how many of that modality's exams didn't pass before and after."
    header = ("Quarter", "Metric", "Rate", "95% interval", "Exams")
    return Chart("Quality by quarter", traces, layout, header, rows, note if marks else "")


def causes(figures: Sequence[Figure]) -> Chart | None:
    rates = {(f.metric, f.group): f for f in figures if f.by == "cause"}
    if not any(figure.value for figure in rates.values()):
        return None
    labels = [dict(Cause.choices).get(cause, "No cause given") for cause in CAUSES]
    traces, rows = [], []
    for metric, color in zip(KINDS, (SKY, VERMILION), strict=True):
        own = [rates[metric.key, cause] for cause in CAUSES]
        rows += [(label, metric.title, f.text, f.interval, f.n) for label, f in zip(labels, own, strict=True)]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": metric.title,
                "x": [_percent(figure) for figure in own],
                "y": list(range(len(own))),
                "text": [figure.text for figure in own],
                "textposition": "outside",
                "cliponaxis": False,
                "marker": {"color": color, "cornerradius": 3},
                "hovertext": [_hover(metric.title, f.text, f.interval, f.n) for f in own],
                "hoverinfo": "text",
            }
        )
    layout = {
        "height": 360,
        "margin": {"r": 40},
        "xaxis": axis("Share of checked exams", ticksuffix="%", fixedrange=True),
        "yaxis": categories(labels, autorange="reversed", showgrid=False, fixedrange=True, ticklabelstandoff=8),
    }
    note = "An inadequate method calls for an amendment, and a non-compliant site for training."
    return Chart(
        "Why exams didn't pass", traces, layout, ("Cause", "Metric", "Rate", "95% interval", "Exams"), rows, note
    )


def funnel(figures: Sequence[Figure], limits: Columns | None) -> Chart | None:
    sites = sorted((f for f in figures if f.basis == NOT_METHOD and f.value is not None), key=lambda f: f.badness)
    if not limits or not sites:
        return None

    def curve(column: str, name: str, color: str, dash: str) -> Spec:
        return {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "showlegend": bool(name),
            "x": limits["n"],
            "y": [100 * share for share in limits[column]],
            "line": {"color": color, "dash": dash, "width": 1.5},
            "hoverinfo": "skip",
        }

    rows = [(site.group, site.text, site.interval, site.n, site.verdict[1]) for site in sites]
    points = {
        "type": "scatter",
        "mode": "markers+text",
        "showlegend": False,
        "x": [site.n for site in sites],
        "y": [_percent(site) for site in sites],
        "text": [plain(f"{site.group} ⚑") if site.flag else "" for site in sites],
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {"size": 10, "color": [VERMILION if site.flag else BLUE for site in sites], "opacity": 0.85},
        "hovertext": [_hover(*row[:4]) for row in rows],
        "hoverinfo": "text",
    }
    traces = [
        curve("pooled", "All sites", INK, "solid"),
        curve("low", "", MUTED, "dot"),
        curve("high", "95% for one site", MUTED, "dot"),
        curve("flag", "Flag limit", ORANGE, "dash"),
        points,
    ]
    top = min(102, 1.25 * max(*map(_percent, sites), 100 * limits["flag"][-1]))
    layout = {
        "height": 360,
        "xaxis": axis("Checked exams at the site", rangemode="tozero"),
        "yaxis": axis("Didn't pass, method's faults aside", ticksuffix="%", range=[-top / 40, top]),
    }
    note = (
        "Small sites scatter more by chance. The flag limit allows for the number of sites, "
        f"and applies from {declared.FEWEST_EXAMS} exams."
    )
    return Chart("Sites", traces, layout, ("Site", "Didn't pass", "95% interval", "Exams", "Verdict"), rows, note)
