from allauth.account.adapter import get_adapter
from django import forms
from django.http import HttpRequest

from apps.accounts.forms import posted
from apps.accounts.permissions import signed_in
from apps.reports.models import Meaning


class CutForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Such as “Interim analysis 1”. Blinded people see it too.")


class SignatureForm(forms.Form):
    meaning = forms.ChoiceField(label="What your signature means", choices=Meaning, widget=forms.RadioSelect)
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.request = request

    def clean_password(self) -> None:
        """It goes through the sign-in's own check, so that failures count towards its limit and are audited."""
        user, password = signed_in(self.request), self.cleaned_data["password"]
        if get_adapter(self.request).authenticate(self.request, email=user.email, password=password) != user:
            raise forms.ValidationError("That is not your password. Nothing was signed.")
