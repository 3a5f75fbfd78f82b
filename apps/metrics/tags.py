"""Template tags for figures and charts."""

import html
from typing import Any

import orjson
from django import template
from django.utils.safestring import SafeString
from django.utils.text import slugify

from apps.metrics.charts import Chart
from apps.metrics.figures import Figure
from apps.records.downloads import csv_link

register = template.Library()
ROWS_SHOWN = 100


@register.inclusion_tag("includes/chart.html")
def chart(shown: Chart | None) -> dict[str, Any]:
    if shown is None:
        return {}
    # Not by the template, whose work on each of a few thousand cells would be most of a page's time.
    cells = ("</td><td>".join(map(_words, row)) for row in shown.rows[:ROWS_SHOWN])
    return {
        "chart": shown,
        # Inside a script element, only "<" can begin markup.
        "spec": SafeString(orjson.dumps(shown.spec, default=float).replace(b"<", rb"\u003C").decode()),
        "body": SafeString("".join(f"<tr><td>{row}</td></tr>" for row in cells)),
        "more": max(len(shown.rows) - ROWS_SHOWN, 0),
        "csv": csv_link(shown.header, shown.rows),
        "name": slugify(shown.title),
    }


def _words(cell: Any) -> str:
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else html.escape(str(cell))


@register.simple_tag
def verdict(figure: Figure) -> str:
    style, words = figure.verdict
    return SafeString(f'<span class="pill {style}">{words}</span>') if words else ""


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def lookup(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key, key)
