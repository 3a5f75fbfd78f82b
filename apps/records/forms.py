"""A dataset's form. It only collects text: `ingest()` does the checking."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from apps.records.columns import Column
from apps.records.datasets import Dataset
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.problems import Problem, Rejected
from apps.records.store import Stored
from apps.records.table import Table
from apps.studies.access import Access


class WriteForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="Kept in the history. Blinded users don't see it.")
    reason_field = "reason"

    def store(self, write: Write) -> bool:
        """Ingest the write, or put its problems on the form."""
        try:
            ingest(write)
        except Rejected as rejected:
            self.show(rejected)
            return False
        return True

    def show(self, rejected: Rejected) -> None:
        for column, message in dict.fromkeys((self._field_of(each), each.message) for each in rejected.problems[:100]):
            if column == self.reason_field and column in self.fields:
                self.fields[column].widget = forms.TextInput()
            shown = column in self.fields and not self.fields[column].widget.is_hidden
            self.add_error(column if shown else None, message)

    def _field_of(self, found: Problem) -> str:
        return self.reason_field if found.column == "reason" and not found.row else found.column or ""


class RecordForm(WriteForm):
    """Adds a row or, given the stored one, corrects it."""

    def __init__(
        self, data: QueryDict | None, access: Access, dataset: Dataset, initial: Mapping[str, Any], correcting: bool
    ) -> None:
        super().__init__(data, initial=dict(initial))
        self.access, self.dataset, self.correcting = access, dataset, correcting
        options = dataset.options(Stored.of(access)) if dataset.options else {}
        reason = self.fields.pop("reason")
        for name, column in dataset.columns.items():
            fixed = correcting and name in dataset.key
            self.fields[name] = forms.CharField(
                label=column.label,
                help_text="" if fixed else column.help,
                required=column.required,
                initial=column.to_cell(column.default),
                disabled=fixed,
                widget=_widget(column, options.get(name)),
            )
        if "reason" in dataset.columns:
            self.reason_field, reason.label = "change_reason", "Reason for the change"
        self.fields[self.reason_field] = reason
        if not correcting:
            reason.required, reason.widget = False, forms.HiddenInput()

    def save(self) -> bool:
        if not self.is_valid():
            return False
        # The form for a new row doesn't show a stored one with its key, so an empty box must not wipe that row's value.
        cells = {name: cell for name in self.dataset.columns if (cell := self.cleaned_data[name]) or self.correcting}
        reason = self.cleaned_data[self.reason_field]
        return self.store(Write(self.access, self.dataset, Table.of([cells]), reason=reason))


def _widget(column: Column, options: Mapping[str, str] | None) -> forms.Widget:
    options = {"yes": "Yes", "no": "No"} if column.kind == "boolean" else options or column.choices
    if options:
        return forms.Select(choices={"": "", **options}.items())
    if column.kind == "date":
        return forms.TextInput({"placeholder": "2026-06-30 or 30JUN26", "autocomplete": "off", "class": "short"})
    return forms.TextInput({"class": "short"} if column.kind in ("integer", "number") else {})
