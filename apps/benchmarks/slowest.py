"""Which partner is slowest to sign, and whose delay that is, in sentences."""

from dataclasses import dataclass

from django.utils.text import get_text_list

from apps.accounts.models import Kind
from apps.benchmarks.measures import TIME_TO_SIGN, WITH_CRO, WITH_SPONSOR
from apps.benchmarks.portfolio import Portfolio
from apps.benchmarks.scorecards import LEVEL, Scorecard, Summary, scorecards, sides

#: One side's delay is "mostly" the cause from this multiple of the other's.
MOSTLY = 2


@dataclass(frozen=True)
class Answer:
    headline: str
    details: list[str]


def slowest(portfolio: Portfolio, viewer_kind: str) -> Answer | None:
    cards = portfolio.derive(scorecards)
    if TIME_TO_SIGN not in cards:
        return None
    card = cards[TIME_TO_SIGN]
    noun, *holders = ("sponsor", WITH_SPONSOR, WITH_CRO) if viewer_kind == Kind.CRO else ("CRO", WITH_CRO, WITH_SPONSOR)
    worst = max(card.partners.values(), key=lambda summary: (summary.side > 0, summary.at_least))
    shares = [cards[holder] for holder in holders if holder in cards and worst.name in cards[holder].partners]
    took = f"Its median is {worst.text} over {_charters(worst)}"
    if len(card.partners) == 1:
        return Answer(
            f"{worst.name} is your only {noun} here, so there is none to rank.", [f"{took}.", _held(shares, worst.name)]
        )
    rest = "your other " + (noun if len(card.partners) == 2 else f"{noun}s")
    details = [f"{took}, against {card.others(worst.name).text} with {rest}.", _held(shares, worst.name)]
    # The slowest of several is verified by a test against each of the others, each at the full level.
    alike = [
        other.name
        for other in card.partners.values()
        if other is not worst and sides([*worst.points, *other.points], [worst.name], LEVEL) != [1]
    ]
    if not alike:
        return Answer(f"{worst.name} is your slowest {noun} to sign{_whose(shares, worst.name)}.", details)
    names = get_text_list(alike, "or") if len(alike) <= 3 else f"{len(alike)} of them"
    if worst.side > 0:
        headline = f"{worst.name} is slower to sign than {rest} together{_whose(shares, worst.name)}."
        return Answer(headline, [*details, f"The data can't tell it apart from {names}."])
    headline = f"No {noun} is clearly the slowest to sign."
    return Answer(
        headline, [f"{worst.name} has taken longest, but the data can't tell it apart from {names}.", *details]
    )


def _charters(summary: Summary) -> str:
    count = len(summary.points)
    unsigned = f" ({summary.unsigned} unsigned)" if summary.unsigned else ""
    return f"{count} charter{'s' * (count != 1)}{unsigned}"


def _whose(shares: list[Scorecard], partner: str) -> str:
    """By how much longer each side holds the draft with this partner than with the others."""
    if not shares or len(shares[0].partners) < 2:
        return ""
    pairs = [(card.partners[partner], card.others(partner)) for card in shares]
    theirs, ours = (max(own.at_least - others.at_least, 0) for own, others in pairs)
    if not theirs + ours or any(others.median is None for _, others in pairs):
        return ""
    cause = "mostly theirs" if theirs >= MOSTLY * ours else "mostly yours" if ours >= MOSTLY * theirs else "shared"
    return f", and the delay is {cause}"


def _held(shares: list[Scorecard], partner: str) -> str:
    if not shares:
        return "Its drafts aren't recorded as sent, so the time can't be split between you."
    theirs, ours = (
        card.partners[partner].text + (f" ({elsewhere} {card.others(partner).text})" if len(card.partners) > 1 else "")
        for card, elsewhere in zip(shares, ("the others:", "with the others:"), strict=True)
    )
    return f"They hold the draft for a median of {theirs}, and you for {ours}."
