"""Whether a method is fit for the job, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.metrics.figures import Figure
from apps.metrics.results import OK
from apps.volumetry import bases, diagnoses
from apps.volumetry.published import ATROPHY_PCT
from apps.volumetry.shown import Shown

GOOD, AMBER, UNKNOWN = "good", "amber", "none"


@dataclass(frozen=True)
class Check:
    question: str
    style: str
    answer: str
    why: str


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    repeatability: list[str]

    @property
    def summary(self) -> tuple[str, str]:
        """A style, and the words that go beside its colour."""
        styles = {check.style for check in self.checks}
        if AMBER in styles:
            return AMBER, "Fit in part" if GOOD in styles else "Not shown to be fit"
        if GOOD not in styles:
            return UNKNOWN, "Can't be judged yet"
        return GOOD, "Fit, as far as the data goes" if UNKNOWN in styles else "Fit for the job"


def of(shown: Shown) -> Verdict:
    atrophy = [_atrophy(shown)] if shown.endpoint.is_published else []
    sentences = [*(repeatability(shown, basis) for basis in shown.bases), _between_scanners(shown)]
    return Verdict([_gap(shown), *atrophy, *_equivalence(shown)], list(filter(None, sentences)))


def repeatability(shown: Shown, basis: str) -> str:
    """QIBA's claim, with the conditions under which it holds."""
    if not (figure := shown.valued("repeatability_pct", basis)):
        return ""
    days = shown.value("days_apart", basis)
    scanner = " ".join(["the same", *(f"{tesla} T" for tesla in bases.fields(basis)), "scanner"])
    when = f"up to {days:,.0f} day{'s' * (days != 1)} apart" if days else "back to back"
    return f"On {scanner}, {when}, 95% of repeats differ by less than {_claimed(figure)}."


def _between_scanners(shown: Shown) -> str:
    figure = shown.valued("rms_cv", bases.SCANNER)
    return f"Between scanners, one subject's volume varies with a CV of {_claimed(figure)}." if figure else ""


def _claimed(figure: Figure) -> str:
    interval = "" if figure.low is None else f"95% interval {figure.low:.1f} to {figure.high:.1f}, "
    few = "" if figure.status == OK else ", too few to rely on"
    return f"{figure.value:.1f}% ({interval}n = {figure.n:,}{few})"


def _check(question: str, figures: Sequence[Figure], why: str, missed: str = "No") -> Check:
    """Yes if every figure with subjects enough is at or below its target."""
    judged = [(f.value, f.target) for f in figures if f.status == OK and f.value is not None and f.target is not None]
    if judged:
        met = all(value <= target for value, target in judged)
        return Check(question, GOOD if met else AMBER, "Yes" if met else missed, why)
    enough = any(figure.status == OK for figure in figures)
    return Check(question, UNKNOWN, "No target" if enough else "Too few" if figures else "Unknown", why)


def _where(basis: str) -> str:
    if bases.kind(basis) == bases.RETEST:
        return " at ".join(["on retest", *(f"{tesla} T" for tesla in bases.fields(basis))])
    return "between scanners" if basis == bases.SCANNER else "between {} T and {} T".format(*bases.fields(basis))


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _gap(shown: Shown) -> Check:
    question, everything = "Is the noise small beside the gap between controls and AD?", shown.all("noise_gap_share")
    figures = [figure for figure in everything if figure.value is not None]
    if not figures:
        return _check(question, [], everything[0].reason if everything else _no_pairs(shown))
    shares = _listed([f"{figure.text} {_where(figure.basis)}" for figure in figures])
    target = f" The target is {figures[0].target_text}." if figures[0].target is not None else ""
    return _check(question, figures, f"As a share of that gap, two scans differ on average by {shares}.{target}")


def _no_pairs(shown: Shown) -> str:
    if not shown.bases and (unknown := shown.get("repeatability_pct", bases.RETEST)):
        return unknown.reason
    return f"It takes {_enough(shown)}controls and {_enough(shown)}subjects with AD, each with a usable pair of scans."


def _enough(shown: Shown) -> str:
    """A blinded user's figures may be absent only because their groups are too small to show."""
    return "" if shown.access.unblinded else "five or more "


def _atrophy(shown: Shown) -> Check:
    question = "Is the noise smaller than a year's atrophy?"
    retests = [basis for basis in shown.bases if bases.kind(basis) == bases.RETEST]
    ratios = [
        figure
        for figure in shown.all("noise_atrophy_ratio", by="diagnosis")
        if figure.basis in retests and diagnoses.stage(figure.group) in (diagnoses.AD, diagnoses.MCI)
    ]
    parts = []
    for group in diagnoses.in_order(figure.group for figure in ratios):
        worst = max((figure for figure in ratios if figure.group == group), key=lambda figure: figure.value or 0)
        yearly = ATROPHY_PCT[diagnoses.stage(group)]
        parts.append(f"{(worst.value or 0) * yearly:.2f}% in {group}, which loses {yearly}% a year")
    if not parts:
        why = f"It takes {_enough(shown)}subjects with MCI or AD who were scanned twice on one scanner."
        if noises := [f"{f.text} {_where(b)}" for b in retests if (f := shown.valued("unsigned_diff_pct", b))]:
            losses = _listed([f"{ATROPHY_PCT[stage]}% in {stage}" for stage in (diagnoses.AD, diagnoses.MCI)])
            why += f" In all subjects, scans differ on average by {_listed(noises)}; a year's loss is {losses}."
        return _check(question, [], why)
    why = f"Repeats differ on average by {'at most ' * (len(retests) > 1)}{', and '.join(parts)}."
    if all((shown.value("repeatability_pct", basis) or 0) > ATROPHY_PCT[diagnoses.AD] for basis in retests):
        why += " In a single subject, a year's change still can't be told from noise."
    return _check(question, ratios, why, "No" if any(figure.flag for figure in ratios) else "Borderline")


def _equivalence(shown: Shown) -> Iterator[Check]:
    between = [basis for basis in shown.bases if bases.kind(basis) != bases.RETEST]
    for basis in between:
        first, second = shown.scan_names(basis)
        test, bias = shown.valued("tost_p", basis), shown.valued("signed_diff_pct", basis)
        low, high = shown.valued("loa_low_pct", basis), shown.valued("loa_high_pct", basis)
        if test and bias and low and high:
            why = (
                f"{first} minus {second} is {bias.text} on average (95% interval {bias.interval}); against a margin of "
                f"{shown.value('equivalence_margin_pct'):g}%, p {'' if '<' in test.text else '= '}{test.text}. "
                f"In a single subject, expect {low.text} to {high.text} (95% limits of agreement)."
            )
            yield _check(f"Are {first} and {second} equivalent on average?", [test], why, "Not shown")
        elif unknown := shown.get("tost_p", basis):
            yield _check(f"Are {first} and {second} equivalent on average?", [], unknown.reason)
    if not any(bases.kind(basis) == bases.FIELD for basis in between):
        why = f"It takes {_enough(shown)}subjects who were scanned at two field strengths in one visit."
        yield _check("Are field strengths equivalent on average?", [], why)
