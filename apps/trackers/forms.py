from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import Organization
from apps.acquisition.datasets import AMENDMENTS
from apps.imports import notation
from apps.imports.forms import FileField
from apps.trackers import titles
from apps.trackers.models import Tracker
from apps.trackers.sheets import STUDIES

MOST_COLUMNS = 300


class TrackerForm(forms.Form):
    file = FileField(label="Tracker", help_text="Drop it here as it is: Excel or CSV.")


class ColumnsForm(forms.Form):
    """What each of a tracker's columns means."""

    def __init__(self, data: QueryDict | None, tracker: Tracker, organization: Organization) -> None:
        self.before = tracker.mapping or {}
        super().__init__(data, initial=self.before)
        self.labels = titles.labels(organization.other_kind.label)
        partners = {name: name for name in organization.partners.values_list("name", flat=True)}
        self.fields["partner"] = forms.ChoiceField(
            label=f"{organization.other_kind.label} of the new studies that name none",
            choices={"": "None", **partners}.items(),
            required=False,
        )
        question = tracker.report.get("question", {"text": "Dates such as 03/02/2026", "options": notation.ORDERS})
        self.fields["date_order"] = forms.ChoiceField(
            label=question["text"], choices={"": "Work it out", **question["options"]}.items(), required=False
        )
        self.places: dict[str, tuple[str, str]] = {}
        self.sheets = [
            (sheet, titles.CODE in sheet["meanings"].values(), self._selects(sheet))
            for sheet in tracker.report.get("sheets", [])
        ]

    def _selects(self, sheet: dict[str, Any]) -> list[forms.BoundField]:
        selects = []
        for title, meaning in list(sheet["meanings"].items())[: MOST_COLUMNS - len(self.places)]:
            if sheet["kind"] == STUDIES:
                choices = {**self.labels, **({meaning: titles.label(meaning)} if ":" in meaning else {})}
            else:
                choices = {titles.CODE: "Study code", **{name: own.label for name, own in AMENDMENTS.columns.items()}}
            name = f"column{len(self.places)}"
            self.places[name] = sheet["kind"], title
            self.fields[name] = forms.ChoiceField(
                label=title, choices={"": "Not used", **choices}.items(), initial=meaning, required=False
            )
            selects.append(self[name])
        return selects

    def unused(self) -> list[str]:
        """The titles that are not read, on the sheets that are."""
        used = (sheet["meanings"] for sheet, is_read, _ in self.sheets if is_read)
        return [title for meanings in used for title, meaning in meanings.items() if title and not meaning]

    def mapping(self) -> dict[str, Any]:
        mapping = {**self.before, **{name: self.cleaned_data[name] for name in ("partner", "date_order")}}
        for name in self.changed_data:
            if name in self.places:
                kind, title = self.places[name]
                mapping[kind] = {**mapping.get(kind, {}), title: titles.versioned(self.cleaned_data[name], title)}
        return mapping
