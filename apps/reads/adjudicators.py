"""Whether an adjudicator favours one reader, or the earlier progression."""

from typing import Any

import numpy as np

from apps.metrics.results import AMBER, Detail, Output
from apps.reads import screening
from apps.reads.cases import groups, run_starts
from apps.reads.response import NEVER, progressions
from apps.reads.review import NOBODY, Review
from apps.stats import exact, rates


def add_adjudicators(output: Output, review: Review) -> None:
    seats = review.seats
    units = run_starts(seats.unit)
    units = units[seats.adjudicated[units]]
    if not len(units):
        return
    for labels, own in _breakdown(review, seats.adjudicator[units]):
        output.add("neither_rate", rates.rate(~seats.decided[units[own]], seats.subject[units[own]]), **labels)
    _add_preferences(output, review)
    if review.spec.outcomes:
        _add_earlier_progression(output, review)


def _breakdown(review: Review, adjudicator: Any) -> list[tuple[dict[str, Any], Any]]:
    """Labels and positions: for the study, then for each known adjudicator."""
    known = [own for own in groups(adjudicator) if adjudicator[own[0]] != NOBODY]
    each = [({"by": "adjudicator", "group": review.paired.code(adjudicator[own[0]])}, own) for own in known]
    return [
        ({"endpoint": review.spec.key, **labels}, own) for labels, own in [({}, np.arange(len(adjudicator))), *each]
    ]


def _add_preferences(output: Output, review: Review) -> None:
    """A good reader is chosen often by everyone. Favour is being chosen more by one adjudicator than by the others."""
    seats, code = review.seats, review.paired.code
    counted = np.flatnonzero(seats.tested & seats.decided & (seats.adjudicator != NOBODY))
    if not len(counted):
        return
    codes = seats.reader.max() + 1
    cells, cell = np.unique(seats.adjudicator[counted] * codes + seats.reader[counted], return_inverse=True)
    judge, reader = np.divmod(cells, codes)
    n, chosen = np.bincount(cell), np.bincount(cell[seats.won[counted]], minlength=len(cells))
    others_n, others_chosen = ((np.bincount(reader, own)[reader] - own).astype(np.intp) for own in (n, chosen))
    above_chance = exact.at_least(chosen, n, np.bincount(cell, seats.chance[counted]) / n)
    p = np.maximum(above_chance, exact.fisher_greater(chosen, n, others_chosen, others_n))
    for own in groups(judge):
        most = own[np.lexsort((above_chance[own], p[own]))[0]]
        estimate = rates.rate(seats.won[counted[cell == most]])
        result = output.add(
            "adjudicator_preference", estimate, endpoint=review.spec.key, by="adjudicator", group=code(judge[most])
        )
        screening.flag(result, p[most], len(cells))
    table = {
        "adjudicator": [code(one) for one in judge],
        "reader": [code(one) for one in reader],
        "chosen": chosen.tolist(),
        "n": n.tolist(),
        "others_chosen": others_chosen.tolist(),
        "others_n": others_n.tolist(),
        "p": p.tolist(),
    }
    output.details.append(Detail("preferences", table, review.spec.key))


def _add_earlier_progression(output: Output, review: Review) -> None:
    paired, verdicts = review.paired, review.verdicts
    reads, _, time = progressions(review.spec, paired, paired.reader)
    subject = paired.unit["subject"][reads]
    starts = run_starts(subject)
    cases, adjudicated = review.progression_verdicts
    picked = paired.reader[reads] == np.repeat(verdicts.chosen[cases], np.diff(starts, append=len(reads)))
    counted = adjudicated & np.logical_or.reduceat(picked, starts)
    counted &= review.anywhere_in("subject", review.discordant["progression_date"])[cases]
    earliest = np.repeat(np.minimum.reduceat(time, starts), np.diff(starts, append=len(reads))) == time
    earlier = np.logical_or.reduceat(picked & earliest & (time != NEVER), starts)[counted]
    chance = (np.add.reduceat(earliest.astype(float), starts) / np.diff(starts, append=len(reads)))[counted]
    breakdown = _breakdown(review, verdicts.adjudicator[cases[counted]])
    for labels, own in breakdown:
        result = output.add("earlier_progression_rate", rates.rate(earlier[own]), **labels)
        if len(own):
            p = float(exact.two_sided(earlier[own].sum(), len(own), chance[own].mean()))
            screening.note_p(result, p)
            # Never red: where readers tend to miss progression, the earlier one is more often right.
            result.flag = AMBER if result.by and p <= screening.EARLIER_PROGRESSION / (len(breakdown) - 1) else ""
