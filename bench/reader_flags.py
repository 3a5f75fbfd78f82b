"""How often the reader and adjudicator flags are raised, in seeded trials where the truth is known."""

from collections.abc import Iterator

import numpy as np

from apps.metrics.results import AMBER, RED, Output
from apps.metrics.snapshot import Snapshot
from apps.metrics.targets import judge
from apps.reads.adjudicators import add_adjudicators
from apps.reads.analysis import reviews
from apps.reads.scorecards import add_scorecards
from bench.simulated_reads import RECIST, RESPONSE, pairs_from, snapshot_of

HEADER = "| Trial of 600 subjects | Trials | Outcome | Rate | Target |\n|---|--:|---|--:|---|"
SUBJECTS, ADJUDICATORS = 600, 2
USUAL_ERROR, WEAK_ERROR, ADJUDICATOR_RIGHT = 0.15, 0.4, 0.85


def trial(random: np.random.Generator, errors: list[float], visits: int = 1) -> Snapshot:
    """A reader who errs on a subject is wrong at every visit. With several visits, each is adjudicated by itself."""
    pool, levels = len(errors), len(RECIST.levels)
    readers = pairs_from(pool, SUBJECTS, random)
    errs = random.random((SUBJECTS, 2)) < np.array(errors)[readers]
    truth = random.choice(levels, (SUBJECTS, visits), p=[0.1, 0.3, 0.35, 0.25])
    value = (truth[:, :, None] + (errs * random.integers(1, levels, errs.shape))[:, None, :]) % levels
    right = np.where(errs[:, 0] == errs[:, 1], random.integers(0, 2, SUBJECTS), errs[:, 0])
    chosen = readers[np.arange(SUBJECTS), right ^ (random.random(SUBJECTS) > ADJUDICATOR_RIGHT)]
    subject, visit, seat = (index.ravel() for index in np.indices(value.shape))
    reads = {
        "subject": subject.astype(str),
        "visit": visit.astype(str),
        "endpoint": "response",
        "reader": readers[subject, seat].astype(str),
        "value": np.array(RECIST.levels)[value.ravel()],
        "read_date": (np.datetime64("2024-01-01") + subject + 42 * visit).astype(object),
    }
    subject, visit = np.nonzero(value[:, :, 0] != value[:, :, 1])
    adjudications = {
        "subject": subject.astype(str),
        "visit": visit.astype(str) if visits > 1 else "",
        "endpoint": "response",
        "adjudicator": (pool + subject % ADJUDICATORS).astype(str),
        "chosen": chosen[subject].astype(str),
    }
    endpoints = {"key": ["response"], **RESPONSE}
    return snapshot_of(pool + ADJUDICATORS, endpoints=endpoints, reads=reads, adjudications=adjudications)


def flags(snapshot: Snapshot) -> set[tuple[str, str]]:
    """Each flagged person and their colour."""
    output, [review] = Output(), reviews(snapshot)
    add_scorecards(output, review)
    add_adjudicators(output, review)
    for result in output.results:
        judge(result, {})
    return {(result.group, result.flag) for result in output.results if result.flag}


def run() -> Iterator[str]:
    def row(name: str, outcome: str, happened: list[bool], bound: float = 0, at_least: bool = False) -> str:
        rate = np.mean(happened)
        met = "met" if (rate >= bound if at_least else rate <= bound) else "**missed**"
        target = f"{'≥' if at_least else '≤'} {bound:.0%}: {met}" if bound else ""
        return f"| {name} | {len(happened)} | {outcome} | {rate:.1%} | {target} |"

    for pool, visits in ((6, 1), (4, 1), (3, 1), (6, 4)):
        random, design = np.random.default_rng([pool, visits]), f", {visits} adjudicated visits" if visits > 1 else ""
        found = [flags(trial(random, [USUAL_ERROR] * pool, visits)) for _ in range(400)]
        name = f"{pool} equal readers{design}"
        yield row(name, "Any red flag", [any(flag == RED for _, flag in one) for one in found], 0.05)
        yield row(name, "Any amber flag", [any(flag == AMBER for _, flag in one) for one in found])
        found = [flags(trial(random, [WEAK_ERROR] + [USUAL_ERROR] * (pool - 1), visits)) for _ in range(200)]
        name = f"{pool} readers, one weak{design}"
        yield row(name, "The weak reader is red", [("Reader 0", RED) in one for one in found], 0.85, at_least=True)
        yield row(
            name, "Anyone else is red", [any(flag == RED and who != "Reader 0" for who, flag in one) for one in found]
        )
