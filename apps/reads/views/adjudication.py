from datetime import date
from operator import itemgetter

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from apps.metrics.figures import attention, first
from apps.metrics.units import RATE
from apps.reads import followup, published
from apps.reads.monitoring_charts import denominators, trend
from apps.reads.scales import OUTCOMES
from apps.reads.views.frame import Frame
from apps.records.downloads import csv_link
from apps.studies.access import Access, study_view

METRICS = ("adjudication_rate", "adjudicated_rate", "adjudication_backlog")
BACKLOG_SHOWN = 100
FOLLOW_UP = "Each subject's reads are cut at that many timepoints. Compare trials only at like follow-up."


@study_view
def adjudication(request: HttpRequest, access: Access) -> HttpResponse:
    frame = Frame(request, access)
    figures = frame.figures(~Q(by="reader"), metric__in=METRICS)
    whole = [figure for figure in figures if not figure.by]
    rates = [figure for figure in whole if figure.metric == "adjudication_rate"]
    backlog, today = frame.rows("backlog"), timezone.localdate()
    as_file = csv_link(("Subject", "Case", "Waiting since"), map(itemgetter("subject", "case", "since"), backlog))
    for row in backlog[:BACKLOG_SHOWN]:
        if row["since"]:
            row["since"] = date.fromisoformat(row["since"])
            row["days"] = max((today - row["since"]).days, 0)
    return frame.render(
        "adjudication",
        any(figure.n for figure in whole),
        attention=attention(figures),
        cards=[figure for figure in whole if figure.headline or figure.metric != "adjudication_rate"],
        rates=[
            (f, [(RATE.text(p.rate), p.source) for p in published.beside(f.comparison, f.basis, f.headline)])
            for f in rates
        ],
        has_outcomes=any(figure.basis in OUTCOMES for figure in rates),
        follow_up=followup.timepoints_per_subject(rates, frame.key),
        denominators=denominators(rates),
        trends=[
            trend("As follow-up grows", figures, "follow_up", "Timepoints per subject", FOLLOW_UP),
            trend("By quarter", figures, "quarter", "Quarter", "Each quarter has the cases last read in it."),
        ],
        waiting=first(whole, "adjudication_backlog"),
        backlog=backlog[:BACKLOG_SHOWN],
        backlog_csv=as_file,
        backlog_listed=len(backlog),
    )
