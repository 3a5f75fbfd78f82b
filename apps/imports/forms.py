"""The forms around a preview: the upload, the endpoints that it lacks, and the confirmation."""

from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict

from apps.accounts.forms import posted
from apps.imports import uploads
from apps.imports.models import Upload
from apps.records import cells
from apps.records.datasets import DATASETS
from apps.records.forms import WriteForm
from apps.records.planning import Write
from apps.records.problems import Rejected
from apps.records.table import Table
from apps.studies.access import Access


class FileField(forms.FileField):
    widget = forms.FileInput({"class": "drop"})

    def validate(self, value: Any) -> None:
        super().validate(value)
        try:
            uploads.check_size(value.size)
        except Rejected as rejected:
            raise forms.ValidationError(rejected.problems[0].message) from None


class OptionsForm(forms.Form):
    dataset = forms.ChoiceField(label="The file holds")
    source = forms.CharField(
        max_length=100, required=False, help_text="A name for a transfer that comes again, such as “Core lab monthly”."
    )
    replace = forms.BooleanField(
        label="The file is cumulative: withdraw this source's rows that it lacks", required=False
    )

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.datasets = sorted(
            (d for d in DATASETS.values() if d.writable(access)), key=lambda d: (d.is_setting, d.title)
        )
        choices = [(dataset.name, dataset.title) for dataset in self.datasets]
        self.fields["dataset"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("replace") and not self.cleaned_data.get("source"):
            self.add_error("source", "Name the source whose rows this replaces.")
        return self.cleaned_data


class UploadForm(OptionsForm):
    file = FileField(help_text="Drop it here as it is: CSV, Excel, SDTM, ODM, REDCap, FreeSurfer or NIfTI.")
    field_order = ["dataset", "file"]

    def __init__(self, request: HttpRequest, access: Access) -> None:
        initial = {"dataset": request.GET.get("dataset", "reads")}
        super().__init__(access, posted(request), request.FILES or None, initial=initial)
        self.fields["source"].widget.attrs["list"] = "sources"


class ConfirmForm(forms.Form):
    skip_invalid = forms.BooleanField()
    reason = forms.CharField(max_length=500, help_text="Kept in the history of each row. Blinded users don't see it.")

    def __init__(self, data: QueryDict | None, needs_reason: bool, leaving_out: str) -> None:
        """If something is to be left out, the words of `leaving_out` must be ticked."""
        super().__init__(data)
        self.fields["reason"].required = needs_reason
        self.fields["skip_invalid"].label = leaving_out
        if not leaving_out:
            del self.fields["skip_invalid"]


class EndpointsForm(WriteForm):
    """Creates the endpoints that a file names and the study lacks."""

    SCALES = {"continuous": "A number", "ordinal": "These levels, in order", "nominal": "These levels, in no order"}
    MOST = 100

    def __init__(self, data: QueryDict | None, upload: Upload) -> None:
        super().__init__(data, prefix="endpoints")
        del self.fields["reason"]
        self.missing = upload.understood.get("missing_endpoints", [])[: self.MOST]
        choices = {"": "Leave it out", **DATASETS["endpoints"].columns["preset"].choices, **self.SCALES}
        for number, found in enumerate(self.missing):
            self.fields[f"kind{number}"] = forms.ChoiceField(
                choices=choices.items(),
                required=False,
                initial=found["preset"] or found["scale"],
                widget=forms.Select({"aria-label": f"Create {found['key']} as"}),
            )
            self.fields[f"levels{number}"] = forms.CharField(
                required=False,
                widget=forms.TextInput({"aria-label": f"Levels of {found['key']}", "placeholder": "Without a preset"}),
            )

    def lines(self) -> list[tuple[dict[str, Any], forms.BoundField, forms.BoundField]]:
        return [(found, self[f"kind{number}"], self[f"levels{number}"]) for number, found in enumerate(self.missing)]

    def save(self, access: Access) -> bool:
        if not self.is_valid():
            return False
        rows = []
        for number, found in enumerate(self.missing):
            kind, levels = self.cleaned_data[f"kind{number}"], self.cleaned_data[f"levels{number}"]
            if kind == "nominal":
                levels = levels or cells.pack(found["values"])
            if kind in self.SCALES:
                rows.append({"key": found["key"], "scale": kind, "levels": "" if kind == "continuous" else levels})
            elif kind:
                rows.append({"key": found["key"], "preset": kind})
        if not rows:
            self.add_error(None, "Choose a preset or a scale for at least one.")
        return bool(rows) and self.store(Write(access, DATASETS["endpoints"], Table.of(rows)))
