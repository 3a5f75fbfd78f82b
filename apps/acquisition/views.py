from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.acquisition import charts
from apps.acquisition.datasets import AMENDMENTS
from apps.metrics import presenter, runs
from apps.records import store
from apps.studies.access import Access, study_view


@study_view
def amendments(request: HttpRequest, access: Access) -> HttpResponse:
    state = runs.state(access.study)
    figures = presenter.figures(access, run__analysis="amendments")
    context = {
        "access": access,
        "state": state,
        "cards": [figure for figure in figures if figure.by != "quarter"],
        "charts": charts.all_charts(access),
        "log": store.rows_for(access, AMENDMENTS).order_by("-date", "modality", "reference")[:100],
    }
    return render(request, "acquisition/amendments.html", context)
