"""What the pages about readers share: the chosen endpoint, and the navigation among them."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.metrics import presenter, runs
from apps.metrics.figures import Figure
from apps.metrics.presenter import Columns
from apps.reads.datasets import ENDPOINTS
from apps.reads.scales import Spec
from apps.records import store
from apps.studies.access import Access

#: Each page's URL name and label, and whether blinded users get it.
PAGES = (
    ("agreement", "Agreement", True),
    ("adjudication", "Adjudication", True),
    ("scorecards", "Scorecards", True),
    ("discordant-cases", "Discordant cases", False),
    ("site-reads", "Site against central", False),
)


class Frame:
    def __init__(self, request: HttpRequest, access: Access) -> None:
        self.request, self.access = request, access
        self.state = runs.state(access.study)
        rows = {row.key: row for row in store.rows_for(access, ENDPOINTS)}
        # SDTM's overall response is what a review is about, so it comes before its components.
        self.keys = sorted(rows, key=lambda key: (not key.startswith("OVRLRESP"), key.casefold()))
        self.key = request.GET["endpoint"] if request.GET.get("endpoint") in rows else next(iter(self.keys), "")
        self.row = rows.get(self.key)
        self.spec = Spec.of(self.row) if self.row else None

    def figures(self, *conditions: Q, **filters: Any) -> list[Figure]:
        return presenter.figures(self.access, *conditions, run__analysis="readers", endpoint=self.key, **filters)

    def detail(self, name: str, group: str = "") -> Columns | None:
        return presenter.detail(self.access, name, self.key, group)

    def rows(self, name: str, group: str = "") -> list[dict[str, Any]]:
        return presenter.as_rows(self.detail(name, group))

    def render(self, template: str, filled: object, **context: Any) -> HttpResponse:
        cases = reverse("discordant-cases", args=[self.access.study.pk])
        shared = {
            "access": self.access,
            "state": self.state,
            "endpoints": self.keys,
            "endpoint": self.key,
            "endpoint_row": self.row,
            "spec": self.spec,
            "cases_url": f"{cases}?{urlencode({'endpoint': self.key})}",
            "pages": [(name, label) for name, label, safe in PAGES if safe or self.access.unblinded],
            "filled": bool(filled),
            "needs_discordance": template in ("adjudication", "scorecards", "cases"),
        }
        return render(self.request, f"reads/{template}.html", shared | context)
