"""The benchmark pages with 2,000 studies against the demo's 60: as last computed, and just after a result changes."""

import logging
from collections.abc import Iterator
from functools import partial

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Max, Model
from django.test.utils import CaptureQueriesContext

from apps.accounts import members
from apps.acquisition.datasets import AMENDMENTS
from apps.acquisition.models import Modality
from apps.charters.models import Milestone
from apps.demo import cast, portfolio
from apps.jobs.runner import drain
from apps.metrics.models import ResultRow, Run
from apps.reads.models import Endpoint
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.studies.access import open_study
from apps.studies.models import Study
from bench.measure import Row, timed
from tests.cast import api, browser

STUDIES = 2_000
PAGES = {
    "Scorecards": "/benchmarks/",
    "One measure": "/benchmarks/measure/",
    "Peers": "/benchmarks/peers/",
    "Forecast": "/benchmarks/forecast/",
    "API": "/api/v1/benchmarks/",
}


def copy_rows(model: type[Model], where: str, **changed: str) -> None:
    quote = connection.ops.quote_name
    columns = [field.column for field in model._meta.fields if field.column != "id" or "id" in changed]
    table, values = quote(model._meta.db_table), ", ".join(changed.get(name, quote(name)) for name in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(map(quote, columns))}) SELECT {values} FROM {table} WHERE {where}"
        )


@transaction.atomic
def multiply() -> None:
    """Copy the studies, their results and whatever else the pages read. The copies' ids lie above the random ones."""
    runs, step = Run.objects.aggregate(last=Max("id"))["last"], 10**13
    for copy in range(1, -(-STUDIES // Study.objects.count())):
        study_id = f"study_id + {copy * step}"
        copy_rows(Study, f"id < {step}", id=f"id + {copy * step}", code=f"code || '-{copy}'")
        copy_rows(Run, f"id <= {runs}", id=f"id + {copy * runs}", study_id=study_id)
        copy_rows(ResultRow, f"run_id <= {runs}", run_id=f"run_id + {copy * runs}")
        for model in (Milestone, Modality, Endpoint):
            copy_rows(model, f"study_id < {step}", study_id=study_id)


def change_results() -> None:
    """Log an amendment in one of the sponsor's studies, and in one of its peers."""
    for study in Study.objects.filter(code__in=("SIM-103", "SIM-241")):
        access = open_study(cast.coordinator(study.cro.name), study.pk)
        entry = {"modality": "CT", "reference": f"9.{study.version}", "date": "2024-01-01", "technical": "yes"}
        ingest(Write(access, AMENDMENTS, Table.of([entry])))
    drain()


def measure() -> tuple[float, dict[str, tuple[float, float, int]]]:
    """The very first page's time. Then each page's time, its time just after a change, and its queries then."""
    user = members.with_email(cast.email("sponsor"))
    clients = browser(user), api(user)

    def get(path: str) -> None:
        assert clients[path.startswith("/api/")].get(path).status_code == 200

    def after_change(path: str) -> float:
        change_results()
        return timed(partial(get, path), 1)

    get("/benchmarks/wait/")  # loads the URLs
    first, found = timed(partial(get, PAGES["Scorecards"]), 1), {}
    for name, path in PAGES.items():
        times = timed(partial(get, path), 10), min(after_change(path) for _ in range(5))
        change_results()
        with CaptureQueriesContext(connection) as queries:
            get(path)
        found[name] = (*times, len(queries))
    return first, found


def run() -> Iterator[Row]:
    settings.ALLOWED_HOSTS = ["testserver"]
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        cast.create()
        for study in (*portfolio.STUDIES, *portfolio.LATER):
            portfolio.simulate(study)
    drain()
    few, (first_small, small) = Study.objects.count(), measure()
    multiply()
    many, (first_large, large) = Study.objects.count(), measure()
    yield Row(
        f"Scorecards, a process's first, {many:,} studies", first_large, f"{few} studies", first_small, is_floor=True
    )
    for name in PAGES:
        for at, when in enumerate(("", ", first after a change")):
            queries = (f" ({large[name][2]} queries)", f" ({small[name][2]} queries)") if at else ("", "")
            work, against = f"{name}{when}, {many:,} studies{queries[0]}", f"{few} studies{queries[1]}"
            yield Row(work, large[name][at], against, small[name][at], target=3, is_floor=True)
