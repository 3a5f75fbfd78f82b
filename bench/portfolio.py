"""The dashboards of one sponsor who sees all 2,000 studies, against the same sponsor with 60. No finding is closed."""

import logging
from collections.abc import Iterator
from functools import partial

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from apps.accounts import members
from apps.demo import cast, history, portfolio
from apps.findings.models import Finding, Flag
from apps.jobs.runner import drain
from apps.studies.models import Study
from bench.benchmarks import copy_rows, multiply
from bench.measure import Row, timed
from tests.cast import browser

STEP = 10**13


def measure() -> dict[str, tuple[float, int]]:
    client = browser(members.with_email(cast.email("sponsor")))
    study = Study.objects.get(code="SIM-101").get_absolute_url()
    found = {}
    for name, path in {
        "Portfolio": "/",
        "Its search": "/?q=cancer",
        "Findings": "/findings/",
        "Overview": study,
    }.items():
        assert client.get(path).status_code == 200
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        count = len(queries)
        found[name] = timed(partial(client.get, path), 15), count
    return found


def run() -> Iterator[Row]:
    settings.ALLOWED_HOSTS = ["testserver"]
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        cast.create()
        for study in (*portfolio.STUDIES, *history.STUDIES):
            portfolio.simulate(study)
    drain()
    Study.objects.update(sponsor=members.with_email(cast.email("sponsor")).organization)
    few, small = Study.objects.count(), measure()
    with transaction.atomic():
        multiply()
        many = Study.objects.count()
        for step in range(STEP, many // few * STEP, STEP):
            moved = {"study_id": f"study_id + {step}"}
            copy_rows(Finding, f"study_id < {STEP}", id=f"id + {step}", **moved)
            copy_rows(Flag, f"study_id < {STEP}", finding_id=f"finding_id + {step}", **moved)
    for name, (seconds, queries) in measure().items():
        work, against = f"{name}, {many:,} studies ({queries} queries)", f"{few} studies ({small[name][1]} queries)"
        yield Row(work, seconds, against, small[name][0], target=3, is_floor=True)
