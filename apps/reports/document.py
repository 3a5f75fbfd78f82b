"""A report as one HTML file that needs no network and prints cleanly."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from apps.metrics import presenter
from apps.metrics.charts import Chart, forest
from apps.metrics.declarations import ANALYSES, Metric
from apps.metrics.figures import Figure
from apps.metrics.targets import flag_rule
from apps.reads.presets import PRESETS
from apps.records.columns import day_words
from apps.reports import summaries
from apps.reports.content import Report, metrics_in
from apps.studies.access import Access

STYLES = ("portal.css", "governance.css", "report.css")
SCRIPTS = ("plotly/plotly.min.js", "portal.js")
STUDIES_PLOTTED, SETS_PLOTTED = 12, 2


def of_study(report: Report, access: Access) -> str:
    runs = report.cut.runs if report.cut else presenter.CURRENT
    topics, defined = [], {figure.metric for figure in report.figures if figure.headline}
    for key, analysis in ANALYSES.items():
        own = [figure for figure in report.figures if figure.analysis == key]
        headlines, charts = summaries.sections(own), analysis.drawn(access, runs) if own else []
        if headlines or charts:
            topics.append((analysis.title, headlines, charts))
        if charts and not headlines:
            defined |= {metric.key for metric in analysis.metrics}
    has_charts = any(charts for *_, charts in topics)
    return _render("reports/study_report.html", report, defined, has_charts, topics=topics)


def of_portfolio(report: Report) -> str:
    charts = list(filter(None, _comparisons(report)))
    defined = {figure.metric for figure in report.figures if figure.declared.column}
    return _render("reports/portfolio_report.html", report, defined, bool(charts), charts=charts)


def _comparisons(report: Report) -> Iterator[Chart | None]:
    """For each column's metric that has intervals, the largest sets of studies that measure it alike."""
    alike: dict[str, dict[tuple[str, str], list[Figure]]] = defaultdict(lambda: defaultdict(list))
    for figure in report.figures:
        if figure.declared.column and figure.comparison and figure.low is not None:
            alike[figure.metric][figure.basis, figure.comparison].append(figure)
    for metric in metrics_in(set(alike)):
        for own in sorted(alike[metric.key].values(), key=len, reverse=True)[:SETS_PLOTTED]:
            if len(own) > 1:
                yield _forest(report, metric, own)


def _forest(report: Report, metric: Metric, figures: list[Figure]) -> Chart | None:
    shown = sorted(figures, key=lambda figure: figure.badness)[:STUDIES_PLOTTED]
    if len({figure.target for figure in shown}) > 1:
        shown = [replace(figure, target=None) for figure in shown]
    note = "They measure it alike, but differ in indication and maturity, so this is no ranking."
    if len(figures) > len(shown):
        note = f"The {len(shown)} of {len(figures):,} that are flagged or least favourable. {note}"
    rows = [(" · ".join(filter(None, (report.codes[f.study_id], f.endpoint))), f) for f in shown]
    preset = PRESETS.get(shown[0].comparison.partition("|")[0])
    title = " · ".join(filter(None, (metric.title, shown[0].basis_label, preset.title if preset else "")))
    chart = forest(title, metric, rows, note)
    if chart and not metric.bands:  # rates of a few percent would huddle at one end of 0 to 100
        chart.layout["xaxis"] |= {"autorange": True, "rangemode": "tozero"}
    return chart and replace(chart, layout=chart.layout | {"height": 90 + 23 * len(rows)})  # two fit on a page


def _render(template: str, report: Report, defined: set[str], has_charts: bool, **more: Any) -> str:
    named = defined | {finding["metric"] for finding in report.findings}
    live = [finding for finding in report.findings if finding["flag"] and finding["status"] != "Closed"]
    context = {
        "report": report,
        "live": live,
        "settled": [finding for finding in report.findings if finding["status"] == "Closed"],
        "methods": [(metric, flag_rule(metric)) for metric in metrics_in(named)],
        "sources": list(dict.fromkeys(source for metric in metrics_in(named) for source in metric.references)),
        "demo": settings.DEMO,
        "footer": _css_text(f"{report.title} · {day_words(report.made_at)} · {report.facts['View']}"),
        "styles": [_asset(name) for name in STYLES],
        "scripts": [(_asset(name), _fingerprint(name)) for name in SCRIPTS if has_charts],
    }
    return render_to_string(template, context | more)


def _css_text(text: str) -> str:
    """Every character as an escape, so that a study's code can't end the string that holds it."""
    return "".join(f"\\{ord(character):06x}" for character in text)


@cache
def _asset(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")


@cache
def _fingerprint(name: str) -> str:
    """For the file's own content security policy, which lets these scripts run and no others."""
    return base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
