"""Template tags for figures and charts."""

import base64
import html
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import slugify

from apps.metrics.charts import Chart
from apps.metrics.figures import Figure
from apps.records.downloads import csv_response

register = template.Library()
ROWS_SHOWN = 100


@register.inclusion_tag("includes/chart.html")
def chart(shown: Chart | None) -> dict[str, Any]:
    if shown is None:
        return {}
    # Escaped by hand: format_html on each of a few thousand cells would be a quarter of a page's time.
    cells = ("".join(f"<td>{html.escape(str(_words(cell)))}</td>" for cell in row) for row in shown.rows[:ROWS_SHOWN])
    return {
        "chart": shown,
        "body": SafeString("".join(f"<tr>{row}</tr>" for row in cells)),
        "more": max(len(shown.rows) - ROWS_SHOWN, 0),
        "csv": base64.b64encode(csv_response("", shown.header, shown.rows).content).decode(),
        "name": slugify(shown.title),
    }


def _words(cell: Any) -> Any:
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else cell


@register.simple_tag
def verdict(figure: Figure) -> str:
    style, words = figure.verdict
    return format_html('<span class="pill {}">{}</span>', style, words) if words else ""


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def lookup(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key, key)
