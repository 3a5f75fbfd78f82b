from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict

from apps.accounts.models import Kind, Organization


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a write's refusal on the form that asked for it."""
    try:
        yield
    except ValidationError as error:
        by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        for field, messages in by_field.items():
            form.add_error(field if field in form.fields else None, ValidationError(messages))


class JoinForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=100)
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 12 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    password_again = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))

    def clean_password_again(self) -> str:
        if self.cleaned_data["password_again"] != self.data.get("password"):
            raise ValidationError("The two passwords differ.")
        return ""


class SetupForm(JoinForm):
    email = forms.EmailField(label="E-mail")
    organization = forms.CharField(
        label="Your organization",
        max_length=100,
        required=False,
        help_text="You become its admin. Leave it empty if you only run the server.",
    )
    kind = forms.ChoiceField(label="It is a", choices=Kind.choices, initial=Kind.CRO)

    field_order = ["name", "email"]


class OrganizationForm(forms.Form):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(choices=Kind.choices)
    partner = forms.ModelChoiceField(
        Organization.objects.all(), required=False, empty_label="None yet", help_text="Partners can share studies."
    )


class PartnersForm(forms.Form):
    partners = forms.ModelMultipleChoiceField(
        Organization.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: QueryDict | None, organization: Organization, **kwargs: Any) -> None:
        super().__init__(data, initial={"partners": organization.partners.all()}, **kwargs)
        self.fields["partners"].queryset = Organization.objects.filter(kind=organization.other_kind)  # type: ignore[attr-defined]


class FirstAdminForm(forms.Form):
    email = forms.EmailField(label="E-mail")
