"""The charts that go into a report."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from django.db.models import Q

from apps.metrics import presenter
from apps.metrics.charts import Chart
from apps.reads import charts, monitoring_charts
from apps.studies.access import Access


def main_charts(access: Access, runs: Q) -> Iterator[Chart]:
    wanted = (
        Q(metric__in=("kappa", "ccc"), basis="inter")
        | Q(metric="adjudication_rate", by="")
        | Q(metric="endorsement_rate")
    )
    figures = presenter.figures(access, wanted, runs=runs, run__analysis="readers")
    for endpoint, members in groupby(figures, lambda figure: figure.endpoint):
        own = list(members)
        drawn = (
            *(charts.by_group(own, metric, "inter", "pair") for metric in ("kappa", "ccc")),
            monitoring_charts.denominators(own),
            monitoring_charts.funnel(own, "endorsement_rate", "Adjudications"),
        )
        yield from (replace(chart, title=f"{endpoint}: {chart.title}") for chart in drawn if chart)
