from typing import Any

from django import forms
from django.http import QueryDict

from apps.accounts.models import Role, User
from apps.accounts.tokens import accounts_of
from apps.studies.access import visible_studies
from apps.studies.models import Study


class ReachForm(forms.Form):
    """A role, and the studies that it applies to."""

    role = forms.ChoiceField(
        choices=Role.choices, help_text="Viewers read. Editors also enter data. Admins also manage people."
    )
    all_studies = forms.BooleanField(
        label="All studies, present and future", required=False, initial=True, help_text="Admins always have all."
    )
    studies = forms.ModelMultipleChoiceField(
        Study.objects.none(), label="Or only these studies", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: QueryDict | None, actor: User, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["studies"].queryset = visible_studies(actor)  # type: ignore[attr-defined]
        if not visible_studies(actor).exists():
            self.fields["studies"].widget = forms.MultipleHiddenInput()

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("studies") and self.cleaned_data.get("all_studies"):
            self.add_error("studies", "Untick “All studies” to give only these, or untick these.")
        if self.cleaned_data.get("role") == Role.ADMIN and not self.cleaned_data.get("all_studies"):
            self.add_error("role", "An admin has all studies. Choose another role for a listed few.")
        return self.cleaned_data


class InviteForm(ReachForm):
    email = forms.EmailField(label="E-mail")
    field_order = ["email"]


class ServiceAccountForm(ReachForm):
    name = forms.CharField(max_length=100, help_text="The system that will use it, such as “Rave EDC”.")
    role = forms.ChoiceField(choices=Role.choices[:2], initial=Role.EDITOR)
    field_order = ["name"]


class MemberForm(ReachForm):
    is_active = forms.BooleanField(
        label="Active", required=False, help_text="Untick to end this account's sign-ins and tokens at once."
    )


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it.")
    user = forms.ModelChoiceField(User.objects.none(), label="Acts as", empty_label=None)
    study = forms.ModelChoiceField(Study.objects.none(), required=False, empty_label="All of the account's studies")
    read_only = forms.BooleanField(required=False)
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        min_value=1,
        max_value=3650,
        initial=365,
        help_text="Leave it empty for a token that lasts until it is revoked.",
    )

    def __init__(self, data: QueryDict | None, actor: User) -> None:
        super().__init__(data, initial={"user": actor})
        self.fields["user"].queryset = accounts_of(actor)  # type: ignore[attr-defined]
        self.fields["study"].queryset = visible_studies(actor)  # type: ignore[attr-defined]


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="Both parties see it in the audit trail, blinded or not.")
