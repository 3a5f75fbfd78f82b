"""Five years of ordinary studies, so that scorecards and peer benchmarks have something to compare."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from apps.demo.cast import CROS, SPONSORS
from apps.demo.charters import amendments, charter, locked
from apps.demo.exams import exams
from apps.demo.reads import oncology_reads
from apps.demo.scene import Simulated, Story
from apps.demo.volumetry import retests

CANCERS = ("Lung cancer", "Breast cancer", "Colorectal cancer", "Melanoma", "Renal cancer", "Gastric cancer")


@dataclass(frozen=True)
class Habits:
    """A CRO's: the days that it takes over a first draft, its pace, its sites' faults and its readers' noise."""

    drafting: int
    pace: float
    faults: float
    noise: float


HABITS = dict(
    zip(
        CROS,
        (
            Habits(17, 1, 0.04, 0.05),
            Habits(52, 1.1, 0.05, 0.05),
            Habits(19, 1.9, 0.05, 0.055),
            Habits(21, 0.9, 0.09, 0.085),
        ),
        strict=True,
    )
)
#: The days that each sponsor takes over a first review.
REVIEWING = dict(zip(SPONSORS, (13, 42, 11, 16, 14, 18), strict=True))
#: How many studies each sponsor has had with each CRO.
PAIRINGS = dict(
    zip(SPONSORS, ((3, 6, 6, 5), (5, 1, 1, 1), (5, 1, 1, 1), (0, 2, 2, 2), (4, 1, 1, 1), (0, 1, 1, 1)), strict=True)
)


def _studies() -> Iterator[Simulated]:
    random = np.random.default_rng(2008)
    for at, (sponsor, counts) in enumerate(PAIRINGS.items()):
        cros = [
            (cro, (turn + random.random()) / count)
            for cro, count in zip(CROS, counts, strict=True)
            for turn in range(count)
        ]
        for number, (cro, age) in enumerate(sorted(cros, key=lambda pair: -pair[1])):
            days_ago, is_neurology = int(170 + 1650 * age), number % 4 == 2
            yield Simulated(
                f"SIM-{at + 1}{number + 41}",
                "Alzheimer's disease" if is_neurology else str(random.choice(CANCERS)),
                days_ago,
                tuple(_stories(random, sponsor, HABITS[cro], days_ago, is_neurology)),
                phase=str(random.choice(["2", "3"])),
                area="Neurology" if is_neurology else "Oncology",
                modalities=("MRI",) if is_neurology else ("CT",),
                sponsor=sponsor,
                cro=cro,
            )


def _stories(
    random: np.random.Generator, sponsor: str, habits: Habits, days_ago: int, is_neurology: bool
) -> Iterator[Story]:
    # Everyone was slower in the past, so that the trend by year shows an improvement.
    slowness, modality = 0.85 + days_ago / 4000, "MRI" if is_neurology else "CT"
    turns = np.array([habits.drafting, REVIEWING[sponsor], habits.drafting / 2, REVIEWING[sponsor] / 2])
    yield charter(*(int(days) for days in turns * slowness * random.lognormal(0, 0.2, 4)))
    if random.random() < (days_ago - 300) / 2500:
        yield amendments(modality, (int(random.integers(160, 300)),))
    yield exams(24, (modality,), pace=habits.pace * slowness, faults=habits.faults)
    if is_neurology:
        yield retests()
    elif days_ago > 400:
        yield oncology_reads(int(random.integers(30, 50)), 2, noise=habits.noise)
    if days_ago > 700:
        yield locked(650)


STUDIES = list(_studies())
