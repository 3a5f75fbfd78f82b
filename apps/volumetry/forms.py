"""The planner's inputs, for its page and its API alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from apps.volumetry.planner import Inputs


def _number(label: str, initial: float, lowest: float, highest: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, initial=initial, min_value=lowest, max_value=highest, help_text=help_text)


class PlanForm(forms.Form):
    """Whatever the query leaves out takes its default."""

    measure = forms.ChoiceField(label="Outcome")
    percentile = forms.IntegerField(
        label="Cut-off, as a percentile of controls",
        initial=25,
        min_value=1,
        max_value=50,
        widget=forms.NumberInput({"type": "range"}),
    )
    slowing_pct = _number("Slowing of decline (%)", 25, 1, 100)
    power_pct = _number("Power (%)", 80, 50, 99.9)
    alpha_pct = _number("Two-sided α (%)", 5, 0.01, 20)
    dropout_pct = _number("Dropout (%)", 0, 0, 90)
    screening_cost = _number("Cost to screen one", 5_000, 0, 1e9)
    volumetry_cost = _number("Cost of one volumetry", 1_000, 0, 1e9)
    yearly_cost = _number("Cost per subject-year", 20_000, 0, 1e9)
    screened_per_month = _number("Screened per month", 60, 0.1, 1e6)
    other_failures_pct = _number("Fail other criteria (%)", 0, 0, 99, "They are turned away before volumetry.")

    def __init__(self, query: Mapping[str, Any], measures: Sequence[str]) -> None:
        defaults = {name: field.initial for name, field in self.base_fields.items()} | {"measure": measures[0]}
        super().__init__({name: query.get(name) or default for name, default in defaults.items()}, label_suffix="")
        self.fields["measure"] = forms.ChoiceField(
            label="Outcome",
            choices=[(measure, measure) for measure in sorted(measures)],
            error_messages={"invalid_choice": f"Use one of: {', '.join(sorted(measures))}.".replace("%", "%%")},
        )

    @property
    def inputs(self) -> Inputs:
        return Inputs(**self.cleaned_data)
