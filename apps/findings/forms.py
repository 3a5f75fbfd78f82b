from typing import Any

from django import forms
from django.http import QueryDict

from apps.findings.actions import LONGEST_NOTE, possible_owners
from apps.findings.models import Cause, Finding, Status
from apps.studies.access import Access


class ActionForm(forms.Form):
    """The status comes from the button that was pressed."""

    owner = forms.ChoiceField(required=False, show_hidden_initial=True)
    cause = forms.ChoiceField(
        choices=[("", "Not yet known"), *Cause.choices],
        required=False,
        show_hidden_initial=True,
        help_text="Needed to close it.",
    )
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": 4}))
    share_note = forms.BooleanField(
        label="Blinded people may read this note",
        required=False,
        help_text="Only if it gives away no reader, subject or response.",
    )

    def __init__(self, data: QueryDict | None, access: Access, finding: Finding) -> None:
        super().__init__(data, initial={"owner": finding.owner_id, "cause": finding.cause})
        people = [*possible_owners(access, finding), *filter(None, [finding.owner])]
        self.owners = {str(person.pk): person for person in people}
        choices = [(key, f"{person} ({person.organization})") for key, person in self.owners.items()]
        self.fields["owner"].choices = [("", "Nobody"), *choices]  # type: ignore[attr-defined]
        if not access.unblinded:
            del self.fields["share_note"]

    def changes(self) -> dict[str, Any]:
        """Only what this person changed, so that a page left open doesn't undo a colleague's work."""
        changes = {name: self.cleaned_data[name] for name in self.changed_data}
        if "owner" in changes:
            changes["owner"] = self.owners.get(changes["owner"])
        return changes | ({"status": self.data["status"]} if self.data.get("status") in Status.values else {})


class LookForm(forms.Form):
    at = forms.DateTimeField()
