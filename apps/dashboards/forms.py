from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import User
from apps.records import cells
from apps.studies.access import visible_studies
from apps.studies.details import DETAILS, creator_organization
from apps.studies.models import Study


class StudyForm(forms.Form):
    """With a `creator`, it also asks for the partner of a new study, and for a study whose settings to copy."""

    modalities = forms.CharField(required=False, help_text="Separated by commas, such as: CT, MRI")

    def __init__(self, data: QueryDict | None, creator: User | None = None, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields.update(forms.fields_for_model(Study, DETAILS))
        if creator:
            organization = creator_organization(creator)
            partners = [(partner.name, partner.name) for partner in organization.partners.all()]
            self.fields["partner"] = forms.ChoiceField(label=organization.other_kind.label, choices=partners)
            self.fields["model"] = forms.ModelChoiceField(
                visible_studies(creator),
                label="Copy settings from",
                required=False,
                empty_label="",
                help_text="Its endpoints, targets and other settings. No data is copied.",
            )
            if not visible_studies(creator).exists():
                self.fields["model"].widget = forms.HiddenInput()
        self.order_fields(["code", "title", "partner", *DETAILS[2:]])

    def clean_modalities(self) -> list[str]:
        try:
            return cells.unpack(self.cleaned_data["modalities"] and cells.labels(self.cleaned_data["modalities"]))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
