from django import forms
from django.http import HttpRequest

from apps.accounts.forms import posted
from apps.records.datasets import DATASETS
from apps.studies.access import Access


class UploadForm(forms.Form):
    dataset = forms.ChoiceField(label="The file holds")
    file = forms.FileField(help_text="CSV, with the column names in its first row.")
    reason = forms.CharField(max_length=500, required=False, help_text="Needed if the file corrects stored rows.")
    dry_run = forms.BooleanField(label="Only check the file, and store nothing", required=False)

    def __init__(self, request: HttpRequest, access: Access) -> None:
        initial = {"dataset": request.GET.get("dataset", "reads")}
        super().__init__(posted(request), request.FILES or None, initial=initial)
        choices = [(name, dataset.title) for name, dataset in DATASETS.items() if dataset.writable(access)]
        self.fields["dataset"].choices = choices  # type: ignore[attr-defined]
