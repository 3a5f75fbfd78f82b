"""The benchmark pages with 2,000 studies against the demo's 60: as last computed, and just after a result changes."""

import itertools
from collections.abc import Iterator
from functools import partial

from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Max, Model
from django.test.utils import CaptureQueriesContext

from apps.accounts import members
from apps.acquisition.models import Modality
from apps.charters.models import Milestone
from apps.demo import cast, history, portfolio
from apps.jobs.runner import drain
from apps.metrics.models import ResultRow, Run
from apps.reads.models import Endpoint
from apps.studies.access import visible_studies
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
    """Copy the studies, with all their results and whatever else the pages read. Copies' ids lie above the random ones."""
    runs, step = Run.objects.aggregate(last=Max("id"))["last"], 10**13
    for copy in range(1, -(-STUDIES // Study.objects.count())):
        study_id = f"study_id + {copy * step}"
        copy_rows(Study, f"id < {step}", id=f"id + {copy * step}", code=f"code || '-{copy}'")
        copy_rows(Run, f"id <= {runs}", id=f"id + {copy * runs}", study_id=study_id)
        copy_rows(ResultRow, f"run_id <= {runs}", run_id=f"run_id + {copy * runs}")
        for model in (Milestone, Modality, Endpoint):
            copy_rows(model, f"study_id < {step}", study_id=study_id)


def measure() -> dict[str, tuple[float, float, int]]:
    """Each page's time, its time just after one of the sponsor's studies and one peer have changed, and its queries."""
    user = members.with_email(cast.email("sponsor"))
    clients, versions = (browser(user), api(user)), itertools.count(Study.objects.count())
    changing = [visible_studies(user).first().pk, Study.objects.get(code="SIM-241").pk]

    def get(path: str, after_change: bool = False) -> None:
        if after_change:
            Study.objects.filter(pk__in=changing).update(version=next(versions))
        assert clients[path.startswith("/api/")].get(path).status_code == 200

    found = {}
    for name, path in PAGES.items():
        get(path)
        times = timed(partial(get, path), 10), timed(partial(get, path, True))
        with CaptureQueriesContext(connection) as queries:
            get(path, True)
        found[name] = (*times, len(queries) - 1)
    return found


def run() -> Iterator[Row]:
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        cast.create()
        for study in (*portfolio.STUDIES, *history.STUDIES):
            portfolio.simulate(study)
    drain()
    few, small = Study.objects.count(), measure()
    multiply()
    many, large = Study.objects.count(), measure()
    for name in PAGES:
        for at, when in enumerate(("", ", first after a change")):
            queries = (f" ({large[name][2]} queries)", f" ({small[name][2]} queries)") if at else ("", "")
            work, against = f"{name}{when}, {many:,} studies{queries[0]}", f"{few} studies{queries[1]}"
            yield Row(work, large[name][at], against, small[name][at], target=3, is_floor=True)
