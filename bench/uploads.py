"""Writes through a real server, from the request to `done` or to current results."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator

from bench.measure import Row, timed
from bench.trials import (
    COLUMNS,
    DATABASES,
    ENDPOINTS,
    READS_PER_SUBJECT,
    USUAL,
    as_csv,
    bare_read,
    connect,
    portal_on,
    reads,
)
from tests.servers import Api, Portal

#: django-import-export takes minutes on a large file, so it is timed on this many rows and scaled up.
PEER_ROWS = 5_000


def peer(portal: Portal, name: str, rows: int) -> float:
    command = [sys.executable, "-m", "bench.peers.writes", name, str(rows)]
    return float(subprocess.run(command, env=portal.env, check=True, stdout=subprocess.PIPE).stdout)


def bare_insert(portal: Portal, rows: list[tuple[str, ...]]) -> float:
    with connect(portal) as connection:
        connection.execute(f"CREATE TABLE bare ({' text, '.join(COLUMNS)} text, UNIQUE ({', '.join(COLUMNS[:4])}))")
        start = time.perf_counter()
        if isinstance(connection, sqlite3.Connection):
            connection.executemany("INSERT INTO bare VALUES (?, ?, ?, ?, ?)", rows)
        else:
            with connection.cursor().copy("COPY bare FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        connection.commit()
        seconds = time.perf_counter() - start
        connection.execute("DROP TABLE bare")
        connection.commit()
    return seconds


def upload(api: Api, content: bytes) -> tuple[float, int]:
    study = api.study(*ENDPOINTS)
    api.results(study, "metric=none")
    start = time.perf_counter()
    assert api.upload(study, "reads", content)["status"] == "done"
    seconds = time.perf_counter() - start
    api.results(study, "metric=none")
    return seconds, study


def post(api: Api, body: bytes) -> float:
    study = api.study(*ENDPOINTS)
    api.results(study, "metric=none")
    seconds = timed(lambda: api.send(f"studies/{study}/reads/", body), 1)
    api.results(study, "metric=none")
    return seconds


def correction(portal: Portal, api: Api, subjects: int) -> tuple[float, float]:
    """One corrected read to current results, and a bare read of the study's rows."""
    rows = reads(subjects * READS_PER_SUBJECT, seed=subjects)
    _, study = upload(api, as_csv(rows))
    sizes = iter(range(1, 100))

    def correct() -> None:
        row = {**dict(zip(COLUMNS, rows[1], strict=True)), "value": next(sizes)}
        api.call(f"studies/{study}/reads/", {"rows": [row], "reason": "Benchmark"})
        api.results(study, "metric=none")

    return timed(correct), bare_read(portal, study)


def run() -> Iterator[Row]:
    for database in DATABASES:
        with portal_on(database) as (portal, api):
            per_row = peer(portal, "import_export", PEER_ROWS) / PEER_ROWS
            for count in (1_000, 100_000, 300_000):
                rows = reads(count, seed=count)
                ours = min(upload(api, as_csv(rows))[0] for _ in range(2))
                work, large = f"Upload of {count:,} reads, {database}", count > 1_000
                yield Row(work, ours, "django-import-export", per_row * count, 60 if large else None)
                if count == 300_000:
                    yield Row(
                        work, ours, "A bare insert", min(bare_insert(portal, rows) for _ in range(2)), 5, is_floor=True
                    )
            body = json.dumps({"rows": [dict(zip(COLUMNS, row, strict=True)) for row in reads(10_000)]}).encode()
            ours = min(post(api, body) for _ in range(8))
            yield Row(
                f"10,000 reads over the API, {database}",
                ours,
                "A `ModelSerializer`",
                peer(portal, "model_serializer", 10_000),
                20,
            )
            usual, bare = correction(portal, api, USUAL)
            yield Row(
                f"A correction to current results, {database}",
                usual,
                "A bare read of the study",
                bare,
                20,
                is_floor=True,
            )
            larger, _ = correction(portal, api, 10 * USUAL)
            yield Row(
                f"The same at ten times the reads, {database}", larger, "The usual study", usual, 15, is_floor=True
            )
