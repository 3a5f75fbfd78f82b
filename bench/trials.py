"""Simulated studies and running portals, for the benchmarks that go through a real server."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import product
from typing import Any

import numpy as np
import psycopg

from bench.measure import timed
from tests.servers import Api, Portal, postgres, redis

ENDPOINTS = (
    {"key": "response", "preset": "recist-1.1"},
    {"key": "size", "scale": "continuous", "tolerance_pct": 20},
    {"key": "new lesion", "scale": "nominal", "levels": ["no", "yes"]},
)
COLUMNS = ("subject", "visit", "endpoint", "reader", "value")
#: A usual study has this many subjects, each with 10 visits, 2 readers and 3 endpoints.
USUAL, READS_PER_SUBJECT = 1_000, 60
DATABASES = ("SQLite", "PostgreSQL")
EDITOR, VIEWER = "editor@example.org", "viewer@example.org"


def reads(count: int, seed: int = 0, pool: int = 6) -> list[tuple[str, ...]]:
    random, rows = np.random.default_rng(seed), []
    for subject in range(-(-count // READS_PER_SUBJECT)):
        change = random.normal(0, 0.06) * np.arange(10) + random.normal(0, 0.1, (2, 10))
        sizes = (random.lognormal(4, 0.5) * np.exp(change)).round(1)
        levels = np.array(["CR", "PR", "SD", "PD"])[np.digitize(change, [-0.9, -0.35, 0.18])]
        for visit, (slot, reader) in product(range(10), enumerate(random.choice(pool, 2, replace=False))):
            values = (levels[slot, visit], sizes[slot, visit], "yes" if change[slot, visit] > 0.3 else "no")
            for endpoint, value in zip(ENDPOINTS, values, strict=True):
                rows.append((f"S{subject:05}", f"Week {6 * visit + 6}", str(endpoint["key"]), f"R{reader}", str(value)))
    return rows[:count]


def as_csv(rows: list[tuple[str, ...]]) -> bytes:
    return "\n".join(map(",".join, [COLUMNS, *rows])).encode()


@contextmanager
def portal_on(database: str) -> Iterator[tuple[Portal, Api]]:
    """A portal as it runs on that database, with Redis beside PostgreSQL, and its CRO editor's API."""
    with ExitStack() as stack:
        env = {"PORTAL_API_RATE": "100000/second"}
        if database == "PostgreSQL":
            env |= {
                "DATABASE_URL": stack.enter_context(postgres(durable=True)),
                "REDIS_URL": stack.enter_context(redis()),
            }
        portal = stack.enter_context(Portal(stack.enter_context(tempfile.TemporaryDirectory()), **env))
        api = portal.editor()
        portal.run("add_user", VIEWER, "--organization", "Sponsor", "--role", "viewer")
        yield portal, api


def connect(portal: Portal) -> Any:
    url = portal.env.get("DATABASE_URL")
    return closing(psycopg.connect(url) if url else sqlite3.connect(portal.folder / "data" / "portal.sqlite3"))


def bare_read(portal: Portal, study: int) -> float:
    with connect(portal) as connection:
        bare = f"SELECT {', '.join(COLUMNS)} FROM reads_read WHERE study_id = {study}"
        return timed(lambda: connection.execute(bare).fetchall())
