"""How many cases an agreement study needs. The page and the API share this form."""

from dataclasses import dataclass
from typing import Any

from django import forms

from apps.records import cells
from apps.stats import agreement_size

DEFAULTS: dict[str, Any] = {
    "coefficient": "kappa",
    "expected": 0.8,
    "poor": 0.4,
    "power": 0.8,
    "width": 0.2,
    "shares": "50, 50",
    "reads": 2,
}


@dataclass(frozen=True)
class Plan:
    cases_to_tell_apart: int
    cases_for_width: int
    reads_per_case: int


class PlannerForm(forms.Form):
    coefficient = forms.ChoiceField(
        choices={"kappa": "Kappa", "ccc": "Concordance (CCC)", "icc": "ICC, one-way"}.items()
    )
    expected = forms.FloatField(label="Expected value", min_value=0.05, max_value=0.99)
    poor = forms.FloatField(label="Value to rule out", min_value=0, max_value=0.98)
    power = forms.FloatField(min_value=0.5, max_value=0.99, help_text="The chance that the 95% interval rules it out.")
    width = forms.FloatField(
        label="Width of the 95% interval", min_value=0.01, max_value=1, help_text="From end to end."
    )
    shares = forms.CharField(
        label="Share of cases in each level",
        max_length=300,
        help_text="For kappa, such as 10, 30, 40, 20. The more one level dominates, the more cases it takes.",
    )
    reads = forms.IntegerField(label="Reads of each case", min_value=2, max_value=50, help_text="For the ICC.")

    def __init__(self, query: Any) -> None:
        super().__init__(DEFAULTS | {name: query[name] for name in DEFAULTS if query.get(name)})

    def clean_shares(self) -> list[float]:
        try:
            shares = [cells.number(share.strip(" %")) for share in self.cleaned_data["shares"].split(",")]
        except ValueError:
            shares = []
        if len(shares) < 2 or min(shares) <= sum(shares) / 1000:
            raise forms.ValidationError("List two or more shares, separated by commas, each above 0.1% of their sum.")
        return shares

    def clean(self) -> None:
        if round(self.cleaned_data.get("expected", 1) - self.cleaned_data.get("poor", 0), 9) < 0.01:
            self.add_error("poor", "Make it at least 0.01 lower than the expected value.")

    def plan(self) -> Plan:
        given = self.cleaned_data
        designs = {
            "kappa": agreement_size.for_kappa(given["shares"]),
            "ccc": agreement_size.for_ccc(),
            "icc": agreement_size.for_icc(given["reads"]),
        }
        design = designs[given["coefficient"]]
        return Plan(
            agreement_size.to_tell_apart(design, given["poor"], given["expected"], given["power"]),
            agreement_size.for_width(design, given["expected"], given["width"]),
            given["reads"] if given["coefficient"] == "icc" else 2,
        )
