"""How often the primary readers differ, under each denominator, and what still awaits an adjudicator."""

from typing import Any

import numpy as np

from apps.metrics.agreement import FEWEST_CASES
from apps.metrics.results import Detail, Output
from apps.reads.cases import Mask, day_texts, groups, run_starts
from apps.reads.disclosure import tracks_outcome
from apps.reads.review import NOBODY, Review
from apps.reads.scales import COMBINED, UNITS
from apps.stats import rates
from apps.stats.estimate import Estimate, Ints, undefined

NO_TOLERANCE = "The endpoint has no tolerance, so no difference counts as discordant."
#: A list of cases keeps this many.
LISTED = 500
#: The follow-up curve has at most this many points.
STEPS = 10


def add_adjudication(output: Output, review: Review) -> None:
    spec, paired = review.spec, review.paired
    every_case = np.arange(len(paired.starts))
    bases = _bases(review)
    for basis in bases:
        estimate = _rate(review, basis, every_case) if spec.has_discordance else undefined(NO_TOLERANCE)
        units = len(run_starts(review.primary.unit[review.unit_of(basis)]))
        leads = basis == spec.trigger_basis
        output.add(
            "adjudication_rate",
            estimate,
            out_of=units,
            endpoint=spec.key,
            basis=basis,
            headline=leads,
            has_target=leads,
            band_only=tracks_outcome(spec, basis),
        )
    cases, adjudicated = review.deciding_cases(review.level)
    estimate = rates.rate(adjudicated, paired.subjects[cases])
    output.add("adjudicated_rate", estimate, endpoint=spec.key)
    if not spec.has_discordance:
        output.add("adjudication_backlog", undefined(NO_TOLERANCE), endpoint=spec.key)
        return
    labels: dict[str, Any] = {"endpoint": spec.key, "has_target": False}
    for own in groups(paired.reader):
        for basis in bases:
            estimate = _rate(review, basis, paired.case[own])
            output.add(
                "adjudication_rate",
                estimate,
                basis=basis,
                by="reader",
                group=paired.code(paired.reader[own[0]]),
                band_only=tracks_outcome(spec, basis),
                **labels,
            )
    dated = np.flatnonzero(~np.isnat(review.day))
    quarters = review.day[dated].astype("datetime64[M]").astype(np.intp) // 3
    for own in groups(quarters):
        year, quarter = divmod(quarters[own[0]], 4)
        # Not the outcomes, whose quarters would tell the blinded when subjects progress.
        for basis in (basis for basis in bases if basis in UNITS):
            estimate = _rate(review, basis, dated[own])
            output.add(
                "adjudication_rate",
                estimate,
                basis=basis,
                by="quarter",
                group=f"{1970 + year} Q{quarter + 1}",
                **labels,
            )
    _add_follow_up(output, review, bases, labels)
    _add_backlog(output, review)
    _add_discordant(output, review)


def _bases(review: Review) -> list[str]:
    spec, frame = review.spec, review.everything.frame
    units = [unit for unit in UNITS if unit in ("subject", "timepoint", *spec.trigger) or frame[UNITS[unit]].any()]
    return [*units, *spec.outcomes, *([COMBINED] if spec.trigger_basis == COMBINED else [])]


def _rate(review: Review, basis: str, cases: Ints, discordant: Mask | None = None) -> Estimate:
    """Over the units of those cases, judging each by those cases alone."""
    paired = review.paired
    discordant = review.discordant[basis] if discordant is None else discordant
    starts = run_starts(paired.unit[review.unit_of(basis)][paired.starts[cases]])
    return rates.rate(np.logical_or.reduceat(discordant[cases], starts), paired.subjects[cases[starts]])


def _add_follow_up(output: Output, review: Review, bases: list[str], labels: dict[str, Any]) -> None:
    """The rates as they stood with each subject's first k timepoints.

    All subjects stay in the denominator, since the number who reach a timepoint would give away time to progression.
    """
    reaching = np.bincount(review.step[run_starts(review.paired.units("timepoint"))])
    longest = np.count_nonzero(reaching >= FEWEST_CASES)
    every_case = np.arange(len(review.step))
    for k in np.unique(np.linspace(1, longest, STEPS).round().astype(int)) if longest > 1 else ():
        discordant = review.discordance(review.step < k)
        for basis in bases:
            if review.unit_of(basis) == "subject":
                estimate = _rate(review, basis, every_case, discordant[basis])
                result = output.add("adjudication_rate", estimate, basis=basis, by="follow_up", group=str(k), **labels)
                result.band_only = basis != "subject"  # even the trigger's curve would show when subjects progress


def _first_of_each(review: Review, unit: str, cases: Mask) -> Ints:
    at = np.flatnonzero(cases)
    return at[run_starts(review.paired.units(unit)[at])]


def _add_backlog(output: Output, review: Review) -> None:
    """Pages work out the ages, so that no run goes stale overnight."""
    paired, unit = review.paired, review.spec.trigger_unit
    waiting = _first_of_each(
        review, unit, review.triggered & ~review.anywhere_in(unit, review.verdicts.depth != NOBODY)
    )
    triggered = _first_of_each(review, unit, review.triggered)
    count = Estimate(
        len(waiting), n=len(triggered), subjects=len(run_starts(paired.subjects[triggered])), method="Count"
    )
    output.add("adjudication_backlog", count, endpoint=review.spec.key)
    oldest = waiting[np.argsort(review.day[waiting], kind="stable")][:LISTED]
    table = {
        "subject": paired.column("subject", paired.starts[oldest]).tolist(),
        "case": paired.names(paired.starts[oldest]),
        "since": day_texts(review.day[oldest]),
    }
    output.details.append(Detail("backlog", table, review.spec.key))


def _add_discordant(output: Output, review: Review) -> None:
    """Discordant subjects, latest first: for the study, and for each reader and adjudicator. A reader's losses lead."""
    paired, seats, subjects = review.paired, review.seats, review.paired.subjects
    cases = _first_of_each(review, "subject", review.differs | (review.verdicts.depth != NOBODY))
    cases = cases[np.argsort(-review.day[cases].astype(float), kind="stable")]
    names, listed = paired.column("subject", paired.starts[cases]), subjects[cases]
    by_person: dict[int, Ints] = {NOBODY: np.arange(len(cases))}
    for person in np.union1d(seats.reader, seats.adjudicator[seats.adjudicator != NOBODY]):
        reads = seats.reader == person
        own = np.flatnonzero(np.isin(listed, seats.subject[reads | (seats.adjudicator == person)]))
        lost = np.isin(listed[own], seats.subject[reads & seats.adjudicated & ~seats.won])
        by_person[person] = own[np.argsort(~lost, kind="stable")]
    for person, own in by_person.items():
        output.details.append(
            Detail("discordant", {"subject": names[own[:LISTED]].tolist()}, review.spec.key, paired.code(person))
        )
