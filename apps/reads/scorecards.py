"""Each primary reader against the others: endorsement, disagreement, direction and drift."""

from typing import Any

import numpy as np

from apps.metrics.results import Detail, Output
from apps.reads import screening
from apps.reads.cases import day_texts, groups, run_starts
from apps.reads.models import Scale
from apps.reads.review import Review
from apps.reads.screening import BUDGET, Votes
from apps.stats import exact, pairs, rates
from apps.stats.estimate import Floats, Ints


def add_scorecards(output: Output, review: Review) -> None:
    if not len(review.paired.row):
        return
    seats = review.seats
    wins = Votes(seats.subject, seats.reader, seats.won, seats.chance, seats.read_on).take(seats.tested & seats.decided)
    if seats.adjudicated.any():
        _add_endorsement(output, review, wins)
        _add_drift(output, review, "endorsement_drift", wins)
    if review.spec.scale != Scale.NOMINAL:
        _add_direction(output, review)
    if review.spec.has_discordance:
        _add_periods(output, review)


def _labels(review: Review, reader: Any) -> dict[str, Any]:
    return {"endpoint": review.spec.key, "by": "reader", "group": review.paired.code(reader)}


def _code_count(review: Review) -> int:
    return int(review.paired.readers[-1]) + 1


def _add_endorsement(output: Output, review: Review, wins: Votes) -> None:
    seats, panel = review.seats, len(review.paired.readers)
    seldom_chosen = exact.at_most(*wins.tally(_code_count(review)))
    often_overruled = exact.at_least(*_losses(review).tally(_code_count(review)))
    for own in groups(seats.reader):
        reader, judged = seats.reader[own[0]], own[seats.adjudicated[own]]
        endorsement = rates.rate(seats.won[judged], seats.subject[judged])
        result = output.add("endorsement_rate", endorsement, **_labels(review, reader))
        screening.flag(result, seldom_chosen[reader], panel)
        index = rates.rate(seats.adjudicated[own] & ~seats.won[own], seats.subject[own])
        result = output.add("disagreement_index", index, **_labels(review, reader))
        # Hard cases raise the index of a good reader too, so it is flagged only where adjudicators lean away.
        screening.flag(result, often_overruled[reader], panel)
        if seldom_chosen[reader] > 0.05:
            result.flag = ""


def _losses(review: Review) -> Votes:
    """Whether another reader was chosen, against how often that befalls readers of subjects followed about as long."""
    seats = review.seats
    lost = seats.decided & ~seats.won
    length = np.log2(np.bincount(review.paired.subjects)[seats.subject]).astype(np.intp)
    tested = seats.tested
    usual = np.bincount(length, lost & tested) / np.maximum(np.bincount(length, tested), 1)
    return Votes(seats.subject, seats.reader, lost, usual[length], seats.read_on).take(tested)


def _comparisons(review: Review) -> tuple[Ints, Ints, Floats]:
    """Two on-scale reads of a discordant case, with +1 where the first is higher and −1 where it is lower."""
    paired, spec = review.paired, review.spec
    first, second = pairs.within_cases(paired.case)
    a, b = paired.value[first], paired.value[second]
    kept = review.differs[paired.case[first]] & (a != b)
    if not spec.is_continuous:
        kept &= np.maximum(a, b) < len(spec.levels)
    return first[kept], second[kept], np.sign(a - b)[kept].astype(float)


def _net(keys: Ints, reads: Ints, signs: Floats) -> tuple[Ints, Floats]:
    """For each key whose signs don't cancel, its first read and their sum."""
    order = np.lexsort((reads, keys))
    starts = run_starts(keys[order])
    net = np.add.reduceat(signs[order], starts)
    return reads[order[starts]][net != 0], net[net != 0]


def _add_direction(output: Output, review: Review) -> None:
    paired, codes, panel = review.paired, _code_count(review), len(review.paired.readers)
    subject = paired.unit["subject"]
    first, second, signs = _comparisons(review)
    both = np.concatenate([first, second])
    reads, net = _net(subject[both] * codes + paired.reader[both], both, np.concatenate([signs, -signs]))
    # With three reads, one reader's higher call makes two others lower, so the chance of "higher" isn't a half.
    chance = np.bincount(subject[reads], net > 0)[subject[reads]] / np.bincount(subject[reads])[subject[reads]]
    votes = Votes(subject[reads], paired.reader[reads], net > 0, chance, paired.read_on[reads])
    p = screening.step_down(screening.unbalanced, votes, codes, BUDGET["direction_rate"] / panel)
    for reader in paired.readers:
        result = output.add("direction_rate", rates.rate(votes.yes[votes.reader == reader]), **_labels(review, reader))
        # With no tolerance, any constant offset is significant in the end, however small.
        screening.flag(result, p[reader], panel, may_be_red=review.spec.has_discordance)
    _add_drift(output, review, "direction_drift", votes)
    for own in groups(paired.reader[first] * codes + paired.reader[second]):
        higher = _net(subject[first[own]], first[own], signs[own])[1] > 0
        group = "|".join(paired.code(paired.reader[side[own[0]]]) for side in (first, second))
        result = output.add("direction_rate", rates.rate(higher), endpoint=review.spec.key, by="pair", group=group)
        screening.note_p(result, float(exact.two_sided(higher.sum(), len(higher), 0.5)))


def _add_drift(output: Output, review: Review, metric: str, votes: Votes) -> None:
    if np.isnat(votes.day).all():
        return
    panel = review.paired.readers
    p = screening.step_down(screening.drifting, votes, _code_count(review), BUDGET[metric] / len(panel))
    halves = votes.halves()
    for reader in panel:
        change = rates.difference(*(half.yes[half.reader == reader] for half in halves))
        result = output.add(metric, change, out_of=int((votes.reader == reader).sum()), **_labels(review, reader))
        screening.flag(result, p[reader], len(panel), may_be_red=review.spec.has_discordance)


def _add_periods(output: Output, review: Review) -> None:
    """For control charts: counts of a reader's subjects in each month, or each quarter if reading spans over a year."""
    paired, codes = review.paired, _code_count(review)
    dated = np.flatnonzero(~np.isnat(paired.read_on))
    if not len(dated):
        return
    month = paired.read_on[dated].astype("datetime64[M]").astype(np.intp)
    months, period = np.unique(month - month % 3 if np.ptp(month) >= 12 else month, return_inverse=True)
    subjects = paired.subjects[-1] + 1
    cells, entry = np.unique(
        (paired.reader[dated] * len(months) + period) * subjects + paired.unit["subject"][dated], return_inverse=True
    )
    lean = np.zeros(len(paired.row))
    if review.spec.scale != Scale.NOMINAL:
        first, second, signs = _comparisons(review)
        lean += np.bincount(first, signs, len(lean)) - np.bincount(second, signs, len(lean))
    net, differs = np.bincount(entry, lean[dated]), np.bincount(entry, review.differs[paired.case[dated]])
    counts = {
        name: np.bincount((cells // subjects)[happens], minlength=codes * len(months)).reshape(codes, -1)
        for name, happens in (
            ("subjects", differs >= 0),
            ("discordant", differs > 0),
            ("higher", net > 0),
            ("lower", net < 0),
        )
    }
    for reader in paired.readers:
        if len(active := np.flatnonzero(counts["subjects"][reader])):
            table = {name: count[reader, active].tolist() for name, count in counts.items()}
            table |= {f"all_{name}": count.sum(axis=0)[active].tolist() for name, count in counts.items()}
            table["from"] = day_texts(months[active].astype("datetime64[M]").astype("datetime64[D]"))
            output.details.append(Detail("periods", table, review.spec.key, paired.code(reader)))
