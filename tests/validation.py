"""Builds docs/validation.md from the tests' `validates` marks. `make validation` writes it."""

import importlib
import os
from collections import defaultdict
from pathlib import Path

import django

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "validation.md"
INTRODUCTION = """# Validation

Each metric, its published source, and the tests that compare it with an independent oracle. `make validation` builds
this page from the tests, and `make test` fails if it is out of date or if a metric has no such test. A metric with no
source is defined by the portal; its definition is on the portal's methods page.
"""


def checks():
    """The oracle, tolerance and test of each check, by metric."""
    found = defaultdict(list)
    for path in sorted((ROOT / "tests").rglob("test_*.py")):
        if "validates" not in path.read_text():
            continue
        file = path.relative_to(ROOT)
        for name, test in vars(importlib.import_module(".".join(file.with_suffix("").parts))).items():
            marks = getattr(test, "pytestmark", []) if name.startswith("test_") else []
            for mark in (mark for mark in marks if mark.name == "validates"):
                for metric in mark.args:
                    found[metric].append((mark.kwargs["oracle"], mark.kwargs["tolerance"], file))
    return found


def render():
    from apps.metrics.declarations import ANALYSES

    found, lines, sources, listed = checks(), [INTRODUCTION], {}, set()
    for analysis in ANALYSES.values():
        # Metrics that share their sources and their checks share a row.
        rows = defaultdict(list)
        for metric in (metric for metric in analysis.metrics if metric.key not in listed):
            cited = ", ".join(str(sources.setdefault(text, len(sources) + 1)) for text in metric.references)
            tests = dict.fromkeys(
                f"[{oracle}](../{file}), {_within(tolerance)}" for oracle, tolerance, file in found[metric.key]
            )
            rows[cited, "<br>".join(tests)].append(f"`{metric.key}`")
            listed.add(metric.key)
        if rows:
            lines += [f"## {analysis.title}\n", "| Metrics | Sources | Oracle and tolerance |", "|---|---|---|"]
            lines += [f"| {', '.join(keys)} | {cited} | {tests} |" for (cited, tests), keys in rows.items()] + [""]
    return "\n".join([*lines, "## Sources\n", *(f"{number}. {text}" for text, number in sources.items()), ""])


def _within(tolerance):
    return f"within {tolerance:g}" if tolerance else "exactly"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PAGE.write_text(render())
