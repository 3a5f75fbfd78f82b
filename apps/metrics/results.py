"""What an analysis returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.stats.estimate import Estimate

OK, FEW, UNDEFINED = "ok", "few", "undefined"
AMBER, RED = "amber", "red"
#: The breakdowns whose groups are reader codes, joined by "|".
BY_READER = ("reader", "pair", "adjudicator")


@dataclass(slots=True)
class Result:
    """One figure. `status` and `target` are filled in when it is stored, and so is `flag` unless it is set."""

    metric: str
    endpoint: str = ""
    basis: str = ""
    by: str = ""
    group: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    excluded: int = 0
    method: str = ""
    status: str = ""
    #: Why there is no value. It never names a subject or a reader.
    reason: str = ""
    flag: str = ""
    target: float | None = None
    #: How many subjects stand behind it. Blinded users get rounded metrics only from five.
    subjects: int = 0
    #: Whether it is on the overview and the portfolio.
    headline: bool = False
    #: Whether its value would give away the trial's outcome, so that blinded users get at most its band.
    band_only: bool = False
    #: Results are benchmarked against those with the same metric, basis and comparison; with none, not at all.
    #: Its parts are joined by "|": first what is measured, in no tenant's words, then what else must be alike.
    comparison: str = ""
    #: Whether the metric's target applies to it.
    has_target: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class Detail:
    """A small table behind a chart, as lists of JSON values. Its size must not grow without bound."""

    name: str
    columns: Mapping[str, Sequence[Any]]
    endpoint: str = ""
    group: str = ""


@dataclass
class Output:
    results: list[Result] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)
    #: Set when the outcome depends on today's date, so that it is computed again tomorrow.
    open_clock: bool = False

    def add(self, metric: str, estimate: Estimate, *, out_of: int | None = None, **labels: Any) -> Result:
        """Add an estimate, counting as excluded whatever it didn't use of `out_of` cases."""
        result = Result(
            metric,
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
            n=estimate.n,
            excluded=0 if out_of is None else out_of - estimate.n,
            subjects=estimate.subjects,
            method=estimate.method,
            reason=estimate.reason,
            **labels,
        )
        self.results.append(result)
        return result
