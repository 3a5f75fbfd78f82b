"""Published figures, so that an installation with no peers has something to compare with."""

from collections.abc import Mapping
from dataclasses import dataclass

from apps.benchmarks.measures import ADJUDICATION, Measure
from apps.benchmarks.scorecards import Scorecard
from apps.metrics.declarations import METRICS
from apps.reads import published as reads
from apps.volumetry import published as volumetry


@dataclass(frozen=True)
class Paper:
    name: str
    citation: str
    about: str
    caveat: str
    analysis: str
    #: By metric and basis.
    figures: Mapping[tuple[str, str], float]
    #: In volumetry, the method that it studied.
    method: str = ""

    def values_for(self, card: Scorecard) -> list[float]:
        measure = card.measure
        if self.method:
            # Wolz took the mean of the sides, which has the same percentages and ICCs as their total.
            is_alike = measure.endpoint == f"{self.method}/hippocampus/total"
            value = self.figures.get((measure.metric, measure.basis))
            return [value] if is_alike and value is not None else []
        alike = reads.beside(measure.comparison, measure.basis, card.is_headline)
        return [known.rate for known in alike if known.source == self.name and measure.metric == ADJUDICATION]

    def text(self, metric: str, value: float) -> str:
        """With the digits that the paper gives."""
        unit = METRICS[metric].unit
        if self.method:
            return unit.text(value, 2 if unit.suffix else 3)
        return f"{value * unit.factor:.3g}{unit.suffix}"

    @property
    def rows(self) -> list[tuple[str, str]]:
        return [
            (Measure(self.analysis, metric, basis, "").title, self.text(metric, value))
            for (metric, basis), value in self.figures.items()
        ]


def _on_discordance(name: str, citation: str, about: str, caveat: str = "") -> Paper:
    rates = {
        (ADJUDICATION, basis): known.rate
        for basis, own in reads.PUBLISHED.items()
        for known in own
        if known.source == name
    }
    return Paper(name, f"{citation} From its abstract.", about, caveat, "readers", rates)


def _on_volumes(name: str, citation: str, method: str, **whole_study: float) -> Paper:
    [printed] = (paper for paper in volumetry.PAPERS if paper.method == method)
    wanted = [(metric, basis) for metric in ("unsigned_diff_pct", "icc_agreement") for basis in volumetry.BASES]
    wanted.append(("signed_diff_pct", volumetry.BASES[-1]))
    figures = {labels: float(printed.figure(*labels).split()[0]) for labels in wanted}
    figures |= {(metric, ""): value for metric, value in whole_study.items()}
    caveat = "Scans were back to back, which understates a trial's noise."
    return Paper(name, citation, f"The hippocampus, by {method}", caveat, "reproducibility", figures, method)


PAPERS = (
    _on_discordance(
        reads.FORD,
        "Ford RR, O'Neal M, Moskowitz SC, Fraunberger J. J Clin Trials 2016;6(5).",
        "79 oncology trials with 23,476 cases, each under its charter's own trigger",
        "The 95% interval is 41 to 42%.",
    ),
    _on_discordance(reads.BEAUMONT_2021, "doi:10.3390/cancers13184533.", "6 lung trials"),
    _on_discordance(
        reads.BEAUMONT_2023, "doi:10.3389/fonc.2023.1239570.", "5 lung trials", "Rates rise as a trial matures."
    ),
    _on_volumes("Wolz 2014", volumetry.WOLZ, "LEAP"),
    _on_volumes("Cavedo 2017", volumetry.CAVEDO, "FSL-FIRST", failure_rate=0.0114),
)


def references(card: Scorecard) -> list[tuple[Paper, float, str]]:
    return [
        (paper, value, paper.text(card.measure.metric, value)) for paper in PAPERS for value in paper.values_for(card)
    ]
