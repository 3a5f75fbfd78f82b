"""The editor of custom weights, and the sample-size planner."""

from itertools import combinations
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.forms import posted
from apps.reads.datasets import ENDPOINTS
from apps.reads.models import Scale
from apps.reads.planner import PlannerForm
from apps.reads.scales import Spec
from apps.reads.views.frame import Frame
from apps.reads.weights import NAMED
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.problems import Rejected
from apps.records.table import Table
from apps.studies.access import Access, study_view


class WeightsForm(forms.Form):
    scheme = forms.ChoiceField(choices=[(name, name.capitalize()) for name in NAMED] + [("custom", "Custom, as below")])
    reason = forms.CharField(max_length=500, help_text="Kept in the history. Blinded users don't see it.")

    def __init__(self, data: Any, spec: Spec) -> None:
        super().__init__(data, initial={"scheme": spec.weights if spec.weights in NAMED else "custom"})
        self.levels = spec.levels
        self.cells = {(a, b): f"credit_{a}_{b}" for a, b in combinations(range(len(spec.levels)), 2)}
        for (a, b), name in self.cells.items():
            widget = forms.NumberInput({"aria-label": f"{spec.levels[a]} against {spec.levels[b]}"})
            credit = round(float(spec.weight_matrix[a, b]), 6)
            self.fields[name] = forms.FloatField(min_value=0, max_value=1, initial=credit, widget=widget)

    def clean(self) -> None:
        if self.cleaned_data.get("scheme") in NAMED and any(self[name]._has_changed() for name in self.cells.values()):  # type: ignore[attr-defined]
            self.add_error("scheme", "You changed the credits below. Choose Custom to keep them.")

    def grid(self) -> list[tuple[str, list[Any]]]:
        size = range(len(self.levels))
        return [
            (self.levels[a], [self[self.cells[a, b]] if a < b else "1" if a == b else "" for b in size]) for a in size
        ]

    def weights(self) -> Any:
        if self.cleaned_data["scheme"] in NAMED:
            return self.cleaned_data["scheme"]
        matrix = np.eye(len(self.levels))
        for (a, b), name in self.cells.items():
            matrix[a, b] = matrix[b, a] = self.cleaned_data[name]
        return matrix.tolist()


@study_view
def weights(request: HttpRequest, access: Access) -> HttpResponse:
    ENDPOINTS.require_writer(access)
    spec = Frame(request, access).spec
    if spec is None or spec.scale != Scale.ORDINAL or request.GET.get("endpoint", spec.key) != spec.key:
        raise Http404("Only an ordinal endpoint has weights.")
    form = WeightsForm(posted(request), spec)
    if form.is_valid():
        row = Table.of([{"key": spec.key, "weights": form.weights()}])
        try:
            ingest(Write(access, ENDPOINTS, row, reason=form.cleaned_data["reason"]))
        except Rejected as rejected:
            form.add_error("scheme", [found.message for found in rejected.problems])
        else:
            messages.success(request, "Saved the weights.")
            return redirect(f"{reverse('agreement', args=[access.study.pk])}?{urlencode({'endpoint': spec.key})}")
    return render(request, "reads/weights.html", {"access": access, "form": form, "endpoint": spec.key})


def planner(request: HttpRequest) -> HttpResponse:
    form = PlannerForm(request.GET)
    return render(request, "reads/planner.html", {"form": form, "plan": form.plan() if form.is_valid() else None})
