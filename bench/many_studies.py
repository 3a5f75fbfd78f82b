"""The pages across studies of a sponsor with 2,000 of them, against the demo's 60. No finding is closed."""

import logging
from collections.abc import Iterator
from functools import partial

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, Model
from django.test.utils import CaptureQueriesContext

from apps.accounts import members
from apps.acquisition.datasets import AMENDMENTS
from apps.acquisition.models import Modality
from apps.charters.models import Milestone
from apps.demo import cast, portfolio
from apps.findings.models import Finding, Flag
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

USES_OWN_DATABASE = True
STUDIES = 2_000
#: The copies' ids lie this far apart, above the random ones.
STEP = 10**13
BENCHMARKS = {
    "Scorecards": "/benchmarks/",
    "One measure": "/benchmarks/measure/",
    "Peers": "/benchmarks/peers/",
    "Forecast": "/benchmarks/forecast/",
    "Benchmarks over the API": "/api/v1/benchmarks/",
}
DASHBOARDS = {"Portfolio": "/", "Its search": "/?q=cancer", "Findings": "/findings/"}


def copy_rows(model: type[Model], where: str, **changed: str) -> None:
    quote = connection.ops.quote_name
    columns = [field.column for field in model._meta.fields if field.column != "id" or "id" in changed]
    table, values = quote(model._meta.db_table), ", ".join(changed.get(name, quote(name)) for name in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(map(quote, columns))}) SELECT {values} FROM {table} WHERE {where}"
        )


def multiply() -> None:
    """Copy the studies, their results and whatever else the pages read."""
    runs, own = Run.objects.aggregate(last=Max("id"))["last"], f"study_id < {STEP}"
    with transaction.atomic():
        for copy in range(1, -(-STUDIES // Study.objects.count())):
            moved, study_id = f"+ {copy * STEP}", f"study_id + {copy * STEP}"
            copy_rows(Study, f"id < {STEP}", id=f"id {moved}", code=f"code || '-{copy}'")
            copy_rows(Run, f"id <= {runs}", id=f"id + {copy * runs}", study_id=study_id)
            copy_rows(ResultRow, f"run_id <= {runs}", run_id=f"run_id + {copy * runs}")
            copy_rows(Finding, own, id=f"id {moved}", study_id=study_id)
            copy_rows(Flag, own, finding_id=f"finding_id {moved}", study_id=study_id)
            for model in (Milestone, Modality, Endpoint):
                copy_rows(model, own, study_id=study_id)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:  # as autovacuum would have, while the studies grew
            for statement in (*connection.ops.sequence_reset_sql(no_style(), [Run]), "VACUUM ANALYZE"):
                cursor.execute(statement)


def change_results() -> None:
    """Log an amendment in one of the sponsor's studies, and in one of its peers."""
    for study in Study.objects.filter(code__in=("SIM-103", "SIM-241")):
        access = open_study(cast.coordinator(study.cro.name), study.pk)
        entry = {"modality": "CT", "reference": f"9.{study.version}", "date": "2024-01-01", "technical": "yes"}
        ingest(Write(access, AMENDMENTS, Table.of([entry])))
    drain()


class Sponsor:
    def __init__(self) -> None:
        user = members.with_email(cast.email("sponsor"))
        self.clients = browser(user), api(user)
        self.get("/benchmarks/wait/")  # loads the URLs

    def get(self, path: str) -> None:
        assert self.clients[path.startswith("/api/")].get(path).status_code == 200

    def queries(self, path: str) -> tuple[float, list[str]]:
        with CaptureQueriesContext(connection) as made:
            seconds = timed(partial(self.get, path), 1)
        return seconds, [query["sql"] for query in made]

    def page(self, path: str) -> tuple[float, int]:
        """Just after a result has changed, so that nothing kept from the last request is enough."""
        seconds = []
        for _ in range(7):
            change_results()
            seconds.append(timed(partial(self.get, path), 1))
        change_results()
        return min(seconds), len(self.queries(path)[1])


def read_all(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
            cursor.fetchall()


def run() -> Iterator[Row]:
    settings.ALLOWED_HOSTS = ["testserver"]
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        cast.create()
        for study in (*portfolio.STUDIES, *portfolio.LATER):
            portfolio.simulate(study)
    drain()
    sponsor, few, database = Sponsor(), Study.objects.count(), connection.display_name
    first_small = sponsor.queries(BENCHMARKS["Scorecards"])[0]
    small = {name: sponsor.page(path) for name, path in (DASHBOARDS | BENCHMARKS).items()}
    multiply()
    many = Study.objects.count()
    first, statements = sponsor.queries(BENCHMARKS["Scorecards"])
    work = f"A process's first scorecards, {many:,} studies, {database}"
    yield Row(work, first, f"{few} studies", first_small, 3, is_floor=True)
    bare = timed(partial(read_all, [statement for statement in statements if statement.startswith("SELECT")]))
    yield Row(work, first, "A bare read of the same rows", bare, is_floor=True)
    for name, path in (DASHBOARDS | BENCHMARKS).items():
        seconds, queries = sponsor.page(path)
        assert queries == small[name][1], f"{name} makes {queries} queries, and {small[name][1]} for {few} studies"
        yield Row(f"{name}, {many:,} studies, {database}", seconds, f"{few} studies", small[name][0], 3, is_floor=True)
