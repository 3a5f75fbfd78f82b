"""Pages, API calls, downloads and commands through a real server, on a usual study and on ten times its reads."""

import http.client
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.measure import Row, timed
from bench.trials import DATABASES, ENDPOINTS, READS_PER_SUBJECT, USUAL, as_csv, portal_on, reads
from tests.browsers import CHARTS_DRAWN, chromium
from tests.servers import Api, Portal

REQUESTS = 40
EMPTY_PAGE = "/api/docs/"
SIGN_IN = (
    "from django.test import Client; c = Client(); c.force_login(User.objects.get());"
    "print(c.cookies['portal_session'].value)"
)
MILESTONES = [
    {"event": "charter_start_agreed", "date": "2025-01-06"},
    {"event": "charter_sent", "date": "2025-02-03"},
    {"event": "charter_signed", "date": "2025-03-03"},
]


class Visitor:
    """A signed-in browser's requests, over one connection."""

    def __init__(self, portal: Portal, api: Api) -> None:
        self.session = portal.run("shell", "-c", SIGN_IN).split()[-1]
        self.headers = {"Cookie": f"portal_session={self.session}", "Authorization": f"Bearer {api.token}"}
        self.port = portal.port

    def times(self, path: str, count: int) -> tuple[list[float], bytes]:
        connection, seconds = http.client.HTTPConnection("127.0.0.1", self.port), []
        for _ in range(count):
            start = time.perf_counter()
            connection.request("GET", path, headers=self.headers)
            reply = connection.getresponse()
            body = reply.read()
            seconds.append(time.perf_counter() - start)
            assert reply.status == 200, f"{path}: {reply.status}"
        connection.close()
        return seconds, body

    def p95(self, path: str) -> float:
        return statistics.quantiles(self.times(path, REQUESTS + 3)[0][3:], n=20, method="inclusive")[-1]

    def tabs(self, study: int) -> list[str]:
        page = self.times(f"/studies/{study}/", 1)[1].decode()
        header = page[page.index('aria-label="Study records"') : page.index("<main")]
        return sorted(re.findall(rf'href="/studies/{study}/([^"]*)"', header))


def study_of(api: Api, subjects: int) -> int:
    study = api.study(*ENDPOINTS)
    api.call(f"studies/{study}/milestones/", {"rows": MILESTONES})
    api.upload(study, "reads", as_csv(reads(subjects * READS_PER_SUBJECT, seed=subjects + 1)))
    api.results(study, "metric=none")
    return study


def on_one_database(database: str) -> Iterator[Row]:
    with portal_on(database) as (portal, api):
        usual, large = study_of(api, USUAL), study_of(api, 10 * USUAL)
        visitor = Visitor(portal, api)
        empty = visitor.p95(EMPTY_PAGE)
        pages = [f"/studies/%d/{tab}" for tab in (*visitor.tabs(usual), "agreement/?endpoint=size", "data/reads/")]
        calls = ["/api/v1/studies/%d/results/", "/api/v1/studies/%d/results/?metric=kappa", "/api/v1/studies/%d/reads/"]
        for kind, paths in (("page", pages), ("API call", calls)):
            times = {path: (visitor.p95(path % usual), visitor.p95(path % large)) for path in paths}
            yield from summary(kind, database, times, empty)
        if database == DATABASES[0]:
            small, big = drawing(visitor, (usual, large))
            yield Row("Charts drawn at ten times the reads", big, "The usual study", small, 1.5, is_floor=True)
        for name, path in (
            ("Reads as CSV", "data/reads.csv"),
            ("HTML report", "reports/report.html"),
            ("Excel workbook", "reports/report.xlsx"),
        ):
            small, big = (min(visitor.times(f"/studies/{study}/{path}", 2)[0]) for study in (usual, large))
            yield Row(f"{name} at ten times the reads, {database}", big, "The usual study", small, 15, is_floor=True)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "reads.csv")
            file.write_bytes(as_csv(reads(USUAL * READS_PER_SUBJECT, seed=7)))
            study = api.study(*ENDPOINTS)
            start = timed(lambda: portal.run("help", "import_file"), 2)
            ours = timed(lambda: portal.run("import_file", study, "reads", file, "--user", "editor@example.org"), 1)
            yield Row(f"`import_file` of a usual study, {database}", ours, "Starting the command", start, is_floor=True)


def drawing(visitor: Visitor, studies: tuple[int, ...]) -> Iterator[float]:
    """From the request for the page with the most points to its last chart being drawn in Chromium."""
    with chromium() as browser:
        page, url = browser.new_page(), f"http://127.0.0.1:{visitor.port}"
        page.context.add_cookies([{"name": "portal_session", "value": visitor.session, "url": url}])

        def draw(study: int) -> None:
            page.goto(f"{url}/studies/{study}/agreement/?endpoint=size")
            page.wait_for_function(CHARTS_DRAWN)
            assert page.locator(".plot").count(), "The page has no charts"

        yield from (timed(partial(draw, study)) for study in studies)


def summary(kind: str, database: str, times: dict[str, tuple[float, float]], empty: float) -> Iterator[Row]:
    """The slowest path, and the one that grows most with the reads."""
    slowest = max(times, key=lambda path: times[path][0])
    growing = max(times, key=lambda path: times[path][1] / times[path][0])
    name = {path: f"`{path.partition('%d')[2]}`" for path in times}
    yield Row(
        f"Slowest {kind} of {len(times)} ({name[slowest]}), {database}",
        times[slowest][0],
        "An empty page",
        empty,
        10,
        is_floor=True,
    )
    usual, large = times[growing]
    yield Row(
        f"The {kind} that grows most at ten times the reads ({name[growing]}), {database}",
        large,
        "The usual study",
        usual,
        1.5,
        is_floor=True,
    )


def run() -> Iterator[Row]:
    for database in DATABASES:
        yield from on_one_database(database)
