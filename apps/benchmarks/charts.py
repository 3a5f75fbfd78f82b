"""Charts across studies. Each takes a portfolio first, so that the portfolio can keep it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from apps.accounts.models import Kind
from apps.benchmarks.measures import TIME_TO_SIGN, WITH_CRO, WITH_SPONSOR, Measure
from apps.benchmarks.peers import Benchmark
from apps.benchmarks.portfolio import Point, Portfolio
from apps.benchmarks.published import references
from apps.benchmarks.scorecards import Scorecard, Summary, by_year, grouped, scorecards
from apps.metrics.charts import BLUE, INK, MUTED, ORANGE, PALETTE, Chart, Spec, axis, categories, line, plain
from apps.metrics.units import COUNT
from apps.stats.kaplan_meier import Curve

STUDIES_DRAWN, PARTNERS_DRAWN = 100, 12
STUDY_HEADER = (
    "Study",
    "Partner",
    "Started",
    "Endpoint",
    "Value",
    "Low",
    "High",
    "n",
    "Unsigned",
    "Timepoints per subject",
)


def largest(card: Scorecard, count: int) -> list[Summary]:
    """The partners with the most studies, in the order of their names."""
    kept = sorted(card.partners.values(), key=lambda summary: -len(summary.points))[:count]
    return sorted(kept, key=lambda summary: summary.name)


def _colours(portfolio: Portfolio) -> dict[str, str]:
    return dict(zip(sorted({study.partner for study in portfolio.studies}), cycle(PALETTE)))


def _value_axis(measure: Measure) -> Spec:
    suffix = measure.declared.unit.suffix
    title = f"{measure.name},{suffix}" if suffix.startswith(" ") else measure.name
    return axis(title, ticksuffix="%" if "%" in suffix else "", rangemode="tozero" if suffix else "normal")


def who_holds(portfolio: Portfolio, viewer_kind: str) -> Chart | None:
    cards = portfolio.derive(scorecards)
    if TIME_TO_SIGN not in cards:
        return None
    partners = largest(cards[TIME_TO_SIGN], PARTNERS_DRAWN)
    held = [(WITH_CRO, "CRO", BLUE), (WITH_SPONSOR, "Sponsor", ORANGE)]
    ours = WITH_CRO if viewer_kind == Kind.CRO else WITH_SPONSOR
    traces, columns = [], []
    for measure, name, color in [(TIME_TO_SIGN, "In all", "#9aa8b6"), *held]:
        own = [cards[measure].partners.get(partner.name) if measure in cards else None for partner in partners]
        columns.append([summary.text if summary else "" for summary in own])
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": f"{name} (you)" if measure == ours else name,
                "x": [summary and summary.at_least for summary in own],
                "y": list(range(len(own))),
                "text": [text.removesuffix(" weeks") for text in columns[-1]],
                "textposition": "outside",
                "cliponaxis": False,
                "marker": {"color": color, "cornerradius": 3},
                "hoverinfo": "skip",
            }
        )
    names = [partner.name for partner in partners]
    layout = {
        "height": 110 + 62 * len(partners),
        "margin": {"r": 40},
        "xaxis": axis("Median weeks", fixedrange=True),
        "yaxis": categories(names, autorange="reversed", showgrid=False, fixedrange=True, ticklabelstandoff=8),
    }
    rows = list(zip(names, (len(partner.points) for partner in partners), *columns, strict=True))
    note = "Kaplan–Meier medians, so unsigned charters count too. The two sides' medians need not add up to the whole."
    header = ("Partner", "Charters", "Time to sign", *(measure.title for measure, *_ in held))
    return Chart("Who holds the charter's draft", traces, layout, header, rows, note)


def study_rows(points: Sequence[Point]) -> Iterator[tuple[Any, ...]]:
    for point in points:
        study = point.study
        for f in point.figures:
            unsigned, follow_up = "yes" if point.censored else "", point.follow_up
            yield (
                study.code,
                study.partner,
                str(study.start),
                f.endpoint,
                f.value,
                f.low,
                f.high,
                f.n,
                unsigned,
                follow_up,
            )


def studies(portfolio: Portfolio, measure: Measure, peers: Benchmark | None) -> Chart:
    card, factor = portfolio.derive(scorecards)[measure], measure.declared.unit.factor
    points, colours = portfolio.points[measure][-STUDIES_DRAWN:], _colours(portfolio)
    partners = grouped(measure, points, lambda point: point.study.partner)
    traces, shapes = [], []
    for at, name in enumerate(partners):
        traces.append(_study_points(partners[name].points, at, factor, colours[name]))
        if (median := card.partners[name].median) is not None:
            level = {"x0": at - 0.42, "x1": at + 0.42, "y0": median * factor, "y1": median * factor}
            shapes.append({"type": "line", **level, "line": {"color": INK, "width": 2}})
    notes = ["Each point is a study, oldest on the left. A black line is a partner's median."]
    if card.overall.unsigned:
        notes.append("An open triangle is an unsigned charter's time so far.")
    if peers and peers.quartiles[0] is not None and peers.quartiles[2] is not None:
        band = {"xref": "paper", "x0": 0, "x1": 1, "y0": peers.quartiles[0] * factor, "y1": peers.quartiles[2] * factor}
        shapes.append(
            {"type": "rect", **band, "fillcolor": "rgba(86,101,117,.12)", "line": {"width": 0}, "layer": "below"}
        )
        notes.append("The grey band is the middle half of the peers.")
    if peers and peers.quartiles[1] is not None:
        shapes.append(line(peers.quartiles[1] * factor, "Peers' median", dash="dot"))
    shapes += [line(value * factor, paper.name) for paper, value, _ in references(card)]
    if len(points) < len(card.overall.points):
        notes.append(f"These are the newest {len(points)} studies; the medians use all {len(card.overall.points):,}.")
    layout = {
        "height": 380,
        "showlegend": False,
        "xaxis": categories(list(partners), range=[-0.5, len(partners) * 1.1 - 0.5], showgrid=False, fixedrange=True),
        "yaxis": _value_axis(measure),
        "shapes": shapes,
    }
    return Chart("Each study", traces, layout, STUDY_HEADER, list(study_rows(points)), " ".join(notes))


def _study_points(points: Sequence[Point], at: int, factor: float, color: str) -> Spec:
    drawn = [(point, figure, figure.value or 0) for point in points for figure in point.figures]
    hover = [
        f"{plain(point.study.code)} · {point.study.start.year}<br>{f.text}"
        + (f" ({f.interval}), n = {f.n:,}" if f.interval else " so far" * point.censored)
        + (f"<br>{point.follow_up:.1f} timepoints per subject" if point.follow_up else "")
        for point, f, _ in drawn
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [at + 0.76 * ((place + 0.5) / len(drawn) - 0.5) for place in range(len(drawn))],
        "y": [value * factor for *_, value in drawn],
        "error_y": {
            "array": [None if f.high is None else (f.high - value) * factor for _, f, value in drawn],
            "arrayminus": [None if f.low is None else (value - f.low) * factor for _, f, value in drawn],
            "thickness": 1.2,
            "width": 0,
            "color": color,
        },
        "marker": {
            "size": 10,
            "color": color,
            "symbol": ["triangle-up-open" if p.censored else "circle" for p, *_ in drawn],
        },
        "cliponaxis": False,
        "hovertext": hover,
        "hoverinfo": "text",
    }


def _lines(portfolio: Portfolio, card: Scorecard) -> list[tuple[Summary, Spec]]:
    colours = _colours(portfolio)
    partners = largest(card, len(PALETTE)) if len(card.partners) > 1 else []
    return [
        (card.overall, {"color": INK, "width": 3}),
        *((p, {"color": colours[p.name], "width": 1.5}) for p in partners),
    ]


def _typical(summary: Summary) -> str:
    return summary.text if summary.mean is None else f"{summary.text} (mean {summary.mean:.1f})"


def trend(portfolio: Portfolio, measure: Measure, with_partners: bool = True) -> Chart | None:
    if measure not in portfolio.points:
        return None
    traces, rows, factor = [], [], measure.declared.unit.factor
    counts = Counter(point.study.start.year for point in portfolio.points[measure])
    is_count = measure.declared.unit is COUNT
    for summary, style in _lines(portfolio, portfolio.derive(scorecards)[measure])[: None if with_partners else 1]:
        years = by_year(summary)
        typical = [own.mean if is_count else own.median for own in years.values()]
        rows += [(summary.name, y, _typical(own), own.middle_half, len(own.points)) for y, own in years.items()]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": plain(summary.name),
                "x": list(years),
                "y": [None if value is None else value * factor for value in typical],
                "line": style,
                "hovertext": [
                    f"{plain(summary.name)}, {y}<br>{_typical(own)}, n = {len(own.points)}" for y, own in years.items()
                ],
                "hoverinfo": "text",
            }
        )
    layout = {
        "height": 358,
        "xaxis": axis(
            "Year in which the charter started",
            tickvals=list(counts),
            ticktext=[f"{year}<br>n = {n:,}" for year, n in counts.items()],
            showgrid=False,
        ),
        "yaxis": _value_axis(measure),
    }
    note = f"Each year's {'mean' if is_count else 'median'}. A year with few studies moves a lot by chance."
    header = ("Studies of", "Year", "Median", "Middle half", "Studies")
    return Chart(f"{measure.name}, by year", traces, layout, header, rows, note)


def signing_curves(portfolio: Portfolio) -> Chart | None:
    card = portfolio.derive(scorecards).get(TIME_TO_SIGN)
    if card is None or card.overall.unsigned == len(card.overall.points):
        return None
    traces, rows = [], []
    for summary, style in _lines(portfolio, card):
        waits = [point.value for point in summary.points]
        curve = Curve.of(waits, [point.censored for point in summary.points])
        times, ended = [0, *curve.times.round(2).tolist()], [0, *(100 * curve.ended).round(1).tolist()]
        rows += [(summary.name, weeks, share) for weeks, share in zip(times[1:], ended[1:], strict=True)]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": plain(summary.name),
                "x": [*times, max(waits)],
                "y": [*ended, ended[-1]],
                "line": {"shape": "hv", **style},
                "hovertemplate": "%{y:.0f}% signed by week %{x:.1f}<extra></extra>",
            }
        )
    layout = {
        "height": 380,
        "xaxis": axis("Weeks from the agreed start", rangemode="tozero"),
        "yaxis": axis("Charters signed", ticksuffix="%", range=[0, 102], dtick=25),
        "shapes": [line(50, "", color=MUTED, dash="dot")],
    }
    note = (
        "Kaplan–Meier: an unsigned charter counts for as long as it has waited, so a stuck one can't improve the curve."
    )
    return Chart("Share signed, by week", traces, layout, ("Studies of", "Weeks", "Signed, %"), rows, note)
