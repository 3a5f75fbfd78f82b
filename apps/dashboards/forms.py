from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import Organization
from apps.records import cells
from apps.studies.details import DETAILS
from apps.studies.models import Study


class StudyForm(forms.Form):
    """With an `organization`, it also asks for the partner of a new study."""

    modalities = forms.CharField(required=False, help_text="Separated by commas, such as: CT, MRI")

    def __init__(self, data: QueryDict | None, organization: Organization | None = None, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields.update(forms.fields_for_model(Study, DETAILS))
        if organization:
            partners = [(partner.name, partner.name) for partner in organization.partners.all()]
            self.fields["partner"] = forms.ChoiceField(label=organization.other_kind.label, choices=partners)
        self.order_fields(["code", "title", "partner", *DETAILS[2:]])

    def clean_modalities(self) -> list[str]:
        try:
            return cells.unpack(self.cleaned_data["modalities"] and cells.labels(self.cleaned_data["modalities"]))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
