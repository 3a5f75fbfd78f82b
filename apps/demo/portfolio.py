"""The simulated studies, each with the stories that it tells."""

import zlib
from collections.abc import Callable
from datetime import timedelta
from functools import partial

import numpy as np
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Organization
from apps.acquisition.datasets import set_modalities
from apps.demo import cast, governance, history, reads, volumetry
from apps.demo.cast import CROS, SPONSORS
from apps.demo.charters import amendments, charter
from apps.demo.exams import exams
from apps.demo.reads import oncology_reads
from apps.demo.scene import Scene, Simulated
from apps.jobs import queue
from apps.jobs.models import Job
from apps.studies.details import create_study

STUDIES = [
    *reads.STUDIES,
    Simulated("SIM-102", "Renal cancer", 150, (charter(16, 25, 8, signed=False),)),
    Simulated(
        "SIM-103",
        "Liver cancer",
        540,
        (
            charter(21, 20, 12, 9),
            amendments("MRI", (130, 175, 260, 340)),
            amendments("CT", (200,), technical=False),
            oncology_reads(70, 2),
            exams(180, ("MRI", "CT"), enrolling=400, careless_site=3, method_faults={175: 0.36, 260: 0.22, 340: 0.06}),
        ),
    ),
    Simulated(
        "SIM-104",
        "Melanoma",
        800,
        (charter(14, 10, 7, 6), oncology_reads(90, 3), exams(90, ("CT", "PET"))),
        modalities=("CT", "PET"),
    ),
    Simulated(
        "SIM-105",
        "Breast cancer",
        700,
        (
            charter(38, 12, 24, 8, 15, 5),
            amendments("CT", (220,)),
            oncology_reads(80, 2),
            exams(80, method_faults={220: 0.2}),
        ),
        cro=CROS[1],
    ),
    Simulated("SIM-106", "Ovarian cancer", 40, (charter(20, signed=False),), phase="1", cro=CROS[1]),
    Simulated(
        "SIM-201",
        "Colorectal cancer",
        500,
        (charter(20, 30, 6, 14, protocol=9), oncology_reads(60, 2)),
        sponsor=SPONSORS[1],
    ),
]
#: Loaded once the server is up: first the large cohort, which would hold up the first dashboard.
LATER = [*volumetry.STUDIES, *history.STUDIES]


@transaction.atomic
def load() -> None:
    """Fill an empty database with the stories, and leave the history to the workers.

    One that has been filled keeps whatever its visitors have changed.
    """
    if not Organization.objects.exists():
        cast.create()
        for study in STUDIES:
            simulate(study)
        for study in LATER:
            queue.enqueue(HISTORY.name, None, study.code, queue.BACKGROUND)
        governance.schedule()


def _prepare(job: Job) -> Callable[[], None]:
    return partial(simulate, next(study for study in LATER if study.code == job.key))


#: It shares the analyses' worker, which takes a study of the history only when it has nothing more urgent.
HISTORY = queue.Kind("demo-history", queue.METRICS, _prepare)


def simulate(study: Simulated) -> None:
    access = create_study(
        actor=cast.coordinator(study.cro),
        partner=study.sponsor,
        code=study.code,
        title=f"Simulated phase {study.phase} trial in {study.indication.lower()}",
        phase=study.phase,
        therapeutic_area=study.area,
        indication=study.indication,
    )
    set_modalities(access, study.modalities)
    today = timezone.localdate()
    scene = Scene(
        access, today - timedelta(study.days_ago), today, np.random.default_rng(zlib.crc32(study.code.encode()))
    )
    for story in study.stories:
        story(scene)
