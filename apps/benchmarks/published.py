"""Published figures, so that an installation with no peers has something to compare with."""

from collections.abc import Mapping
from dataclasses import dataclass

from apps.benchmarks.measures import Measure
from apps.benchmarks.portfolio import ADJUDICATION
from apps.benchmarks.scorecards import Scorecard
from apps.metrics.declarations import METRICS
from apps.reads.presets import PRESETS

#: The basis of a rate under each charter's own trigger.
TRIGGER = "trigger"


@dataclass(frozen=True)
class Paper:
    name: str
    citation: str
    about: str
    caveat: str
    analysis: str
    #: The presets or the method, structure and side that it studied.
    endpoints: tuple[str, ...]
    #: By metric and basis.
    figures: Mapping[tuple[str, str], float]

    def value_for(self, card: Scorecard) -> float | None:
        measure = card.measure
        if measure.analysis != self.analysis or measure.endpoint.casefold() not in self.endpoints:
            return None
        bases = (measure.basis, TRIGGER) if card.is_headline else (measure.basis,)
        return next((self.figures[measure.metric, b] for b in bases if (measure.metric, b) in self.figures), None)

    def text(self, metric: str, value: float) -> str:
        """With the digits that the paper gives."""
        unit = METRICS[metric].unit
        return f"{value * unit.factor:.4g}{unit.suffix}"

    @property
    def rows(self) -> list[tuple[str, str]]:
        rows = []
        for (metric, basis), value in self.figures.items():
            words = "Under each charter's own trigger" if basis == TRIGGER else basis
            rows.append((Measure(self.analysis, metric, words, "").title, self.text(metric, value)))
        return rows


def _discordance(**by_basis: float) -> dict[tuple[str, str], float]:
    return {(ADJUDICATION, basis): value for basis, value in by_basis.items()}


def _reproducibility(
    differences: tuple[float, ...], iccs: tuple[float, ...], bias: float
) -> dict[tuple[str, str], float]:
    bases = ("retest:1.5", "retest:3", "field:3-1.5")
    figures = {("unsigned_diff_pct", basis): value for basis, value in zip(bases, differences, strict=True)}
    figures |= {("icc_agreement", basis): value for basis, value in zip(bases, iccs, strict=True)}
    return figures | {("signed_diff_pct", bases[-1]): bias}


_BACK_TO_BACK = "Scans were back to back, which understates a trial's noise."
PAPERS = (
    Paper(
        "Ford 2016",
        "Ford RR, O'Neal M, Moskowitz SC, Fraunberger J. J Clin Trials 2016;6(5). From its abstract.",
        "79 oncology trials, 23,476 cases",
        "Its 95% interval is 41 to 42%. The trials' triggers and criteria differed.",
        "readers",
        tuple(PRESETS),
        _discordance(**{TRIGGER: 0.42}),
    ),
    Paper(
        "Beaumont 2021",
        "Beaumont 2021, doi:10.3390/cancers13184533, from its abstract.",
        "6 lung trials",
        "",
        "readers",
        ("recist-1.1",),
        _discordance(timepoint=0.343, subject=0.592, progression=0.329),
    ),
    Paper(
        "Beaumont 2023",
        "Beaumont 2023, doi:10.3389/fonc.2023.1239570, from its abstract.",
        "5 lung trials",
        "Rates rise as a trial matures.",
        "readers",
        ("recist-1.1",),
        _discordance(progression=0.21, progression_date=0.41, best_response=0.288, response_date=0.488),
    ),
)


def references(card: Scorecard) -> list[tuple[Paper, float, str]]:
    values = ((paper, paper.value_for(card)) for paper in PAPERS)
    return [(paper, value, paper.text(card.measure.metric, value)) for paper, value in values if value is not None]
