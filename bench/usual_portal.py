"""Pages, downloads, jobs and commands, through a real server that holds 200 studies."""

from collections.abc import Iterator

from bench import commands, downloads, jobs, pages, studies
from bench.trials import DATABASES, portal_on

HEADER = ""


def run() -> Iterator[str]:
    for database in DATABASES:
        with portal_on(database) as (portal, api):
            whole = studies.usual_portal(portal, api)
            yield from pages.table(database, portal, whole)
            yield from downloads.table(database, portal, whole)
            yield from commands.table(database, portal)
            yield from jobs.table(database, portal, api)
