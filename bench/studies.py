"""Whole simulated studies, with every dataset, loaded through the API of a running portal."""

import csv
import io
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

import numpy as np

from apps.demo import volumetry
from apps.demo.scene import Scene
from bench.trials import COLUMNS, ENDPOINTS, READS_PER_SUBJECT, USUAL, connect, reads
from tests.servers import Api, Portal, eventually

Rows = list[dict[str, Any]]
START = date(2021, 1, 4)
#: Subjects in the small, the usual and the ten-times study.
SIZES = (USUAL // 10, USUAL, 10 * USUAL)
USUAL_STUDIES = 200


def day(offset: float) -> date:
    return START + timedelta(int(offset))


def paperwork(random: np.random.Generator) -> dict[str, Rows]:
    events = ("charter_start_agreed", "charter_sent", "charter_returned", "charter_signed", "amendment_log_reviewed")
    days = random.integers(0, 900) + np.cumsum(random.integers(3, 30, len(events)))
    amendment = {"modality": "CT", "technical": "yes", "date": day(days[-1])}
    return {
        "milestones": [{"event": event, "date": day(at)} for event, at in zip(events, days, strict=True)],
        "amendments": [amendment | {"reference": at} for at in range(1 + random.poisson(1))],
    }


def imaging(subjects: int, random: np.random.Generator) -> dict[str, Rows]:
    """Dated exams and reads, from a site for every ten subjects. Some subjects also have site reads and re-reads."""
    entered, sites = random.integers(100, 1200, subjects), random.integers(0, max(3, subjects // 10), subjects)
    rows: dict[str, Rows] = defaultdict(list)
    calls: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for values in reads(subjects * READS_PER_SUBJECT, seed=int(random.integers(10**6))):
        subject, visit, endpoint, reader, value = values
        number = int(subject[1:])
        scanned = entered[number] + 7 * int(visit.split()[1])
        read = dict(zip(COLUMNS, values, strict=True), scan_date=day(scanned), read_date=day(scanned + 12))
        rows["reads"].append(read)
        if endpoint == "response" and number % 20 == 0:
            rows["reads"].append(read | {"occasion": 2, "read_date": day(scanned + 60)})
        if endpoint == "response" and not calls[subject, visit]:
            quality = random.choice(["pass", "suboptimal", "non-evaluable"], p=[0.92, 0.06, 0.02])
            steps = map(day, scanned + np.cumsum([0, *random.gamma(2, 2, 3)]))
            exam = {"subject": subject, "visit": visit, "modality": "CT", "site": f"Site {sites[number]}"}
            exam |= dict(zip(("scan_date", "received_date", "qc_date", "read_date"), steps, strict=True))
            rows["exams"].append(exam | {"quality": quality, "cause": "" if quality == "pass" else "site"})
            if number % 10 == 0:
                rows["reads"].append(read | {"reader": "Site", "role": "site"})
        if endpoint == "response":
            calls[subject, visit][reader] = value
    disputed = {subject: list(made) for (subject, _), made in calls.items() if len(set(made.values())) > 1}
    rows["adjudications"] = [
        {"subject": subject, "endpoint": "response", "adjudicator": "Judge", "chosen": random.choice(readers)}
        for subject, readers in disputed.items()
    ]
    return rows


def cohorts(times: int) -> dict[str, Rows]:
    """The demo's volumetry cohort, with one method, that many times over."""
    everything: dict[str, Rows] = defaultdict(list)
    for copy in range(times):
        scene = Scene(None, START, day(2000), np.random.default_rng(copy))  # type: ignore[arg-type]
        for dataset, rows in volumetry.cohort(scene).items():
            own = (row for row in rows if row.get("method", volumetry.SHAPE.name) == volumetry.SHAPE.name)
            everything[dataset] += (row | {"subject": f"{copy}-{row['subject']}"} for row in own)
    return everything


def as_csv(rows: Rows) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def load(api: Api, datasets: dict[str, Rows]) -> int:
    study = api.study(*ENDPOINTS * ("reads" in datasets))
    for dataset, rows in datasets.items():
        report = api.upload(study, dataset, as_csv(rows))
        assert report["status"] == "done", report["errors"][:3]
    return study


def whole_study(api: Api, subjects: int) -> int:
    """With the volumetry papers' cohort for every usual study's worth of subjects, a data cut, and a correction."""
    random = np.random.default_rng(subjects)
    datasets = paperwork(random) | imaging(subjects, random) | cohorts(max(1, subjects // USUAL))
    study = load(api, datasets)
    api.results(study, "metric=none")
    api.call(f"studies/{study}/cuts/", {"name": "Interim"})
    size = next(read for read in datasets["reads"] if read["endpoint"] == "size")
    corrected = {name: size[name] for name in COLUMNS} | {"value": 1}
    api.call(f"studies/{study}/reads/", {"rows": [corrected], "reason": "Benchmark"})
    return study


def usual_portal(portal: Portal, api: Api) -> list[int]:
    """A whole study of each size, among others of 20 to 300 subjects. Return the whole ones."""
    random = np.random.default_rng(5)
    sizes = np.geomspace(20, 300, USUAL_STUDIES - len(SIZES)).astype(int)
    for subjects in sizes:
        load(api, paperwork(random) | imaging(subjects, random))
    whole = [whole_study(api, subjects) for subjects in SIZES]
    settle(portal)
    return whole


def settle(portal: Portal) -> None:
    """Wait until the workers have nothing left to do, the sealing of the trail included."""
    portal.run("shell", "-c", "from apps.reports import seals; seals.sweep()")
    with connect(portal) as connection:
        eventually(lambda: not connection.execute("SELECT 1 FROM jobs_job LIMIT 1").fetchall(), 600)
