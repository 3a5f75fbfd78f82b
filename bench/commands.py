"""Work on the whole portal, against the database's own dump of it."""

import gzip
import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial

from bench.measure import heading, line, span, timed, times
from bench.memory import peak_megabytes
from bench.trials import EDITOR, connect
from bench.visitor import Visitor
from tests.servers import Portal, new_database, program


def command(portal: Portal, *words: object, **env: str) -> tuple[float, float]:
    """Its seconds and its peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([portal.command, *map(str, words)], env=portal.env | env, stdout=subprocess.DEVNULL)
    peak = 0.0
    while process.poll() is None:
        peak = max(peak, peak_megabytes(process.pid))
        time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


def dump(portal: Portal) -> None:
    """As compressed text."""
    if url := portal.env.get("DATABASE_URL"):
        subprocess.run([program("pg_dump"), "--compress=3", url], stdout=subprocess.DEVNULL, check=True)
        return
    with connect(portal) as connection, gzip.open(os.devnull, "wt", 3) as packed:
        packed.writelines(connection.iterdump())


def table(database: str, portal: Portal) -> Iterator[str]:
    floor, file = timed(partial(dump, portal), 1), portal.folder / "portal.backup"
    url = portal.env.get("DATABASE_URL")
    elsewhere = {"PORTAL_DATA_DIR": str(portal.folder / "restored"), "DATABASE_URL": new_database(url) if url else ""}
    yield heading(f"The whole portal, {database}", "Work", "Time", "To a dump", "Peak memory")
    visitor = Visitor(portal, EDITOR)
    for kind in ("html", "xlsx"):
        peak_megabytes()
        seconds = min(visitor.times(f"/portfolio/report.{kind}", 3)[0])
        yield line(
            f"Portfolio report as {kind}", span(seconds), f"{seconds / floor:.2f}×", f"{peak_megabytes():,.0f} MB"
        )
    for name, words, env in (
        ("`backup`", ("backup", file), {}),
        ("`verify`", ("verify",), {}),
        ("`restore`, which ends with `verify`", ("restore", file), elsewhere),
    ):
        seconds, megabytes = command(portal, *words, **env)
        yield line(name, span(seconds), times(seconds / floor), f"{megabytes:,.0f} MB")
