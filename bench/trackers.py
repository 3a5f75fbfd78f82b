"""A portfolio tracker, from its upload through the preview to its import, against the same writes over the API."""

import logging
from collections.abc import Iterator
from functools import partial

from django.core.management import call_command
from django.db import connection
from django.test.utils import setup_test_environment

from apps.accounts.models import User
from apps.trackers.sheets import MAX_STUDIES
from bench.measure import Row, timed
from tests.cast import api, partners, person
from tests.imports.guide import TrackerPreview

USES_OWN_DATABASE = True
HEADER_ROW = "Study code,Title,Sponsor,Modalities,Charter start,Draft 1 sent,FPI"
DATES = {"charter_start_agreed": "2024-01-01", "charter_sent": "2024-01-15", "first_patient_in": "2024-04-01"}


def by_tracker(user: User, count: int) -> None:
    lines = [f"T{count}-{at},Trial,Sponsor,CT,{','.join(DATES.values())}" for at in range(count)]
    assert TrackerPreview(user, "\n".join([HEADER_ROW, *lines])).use("confirm").upload.report["counts"] == {
        "new": count
    }


def by_api(user: User, count: int) -> None:
    client, rows = api(user), [{"event": event, "date": day} for event, day in DATES.items()]
    for at in range(count):
        details = {"code": f"A{count}-{at}", "title": "Trial", "sponsor": "Sponsor", "modalities": ["CT"]}
        study = client.post("/api/v1/studies/", details).json()["id"]
        assert client.post(f"/api/v1/studies/{study}/milestones/", {"rows": rows}).status_code == 200


def run() -> Iterator[Row]:
    setup_test_environment()
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    user = person(partners("Sponsor", "CRO")[1], "editor")
    by_tracker(user, 1)
    for count in (MAX_STUDIES // 10, MAX_STUDIES):
        work = f"A tracker of {count} new studies, previewed and imported, {connection.display_name}"
        ours, floor = (timed(partial(way, user, count), 1) for way in (by_tracker, by_api))
        yield Row(work, ours, "The same writes over the API", floor, is_floor=True)
