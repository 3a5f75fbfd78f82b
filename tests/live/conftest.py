"""Real servers and a real browser."""

import os
import sqlite3
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests import browsers
from tests.servers import Portal, eventually, new_database, redis

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def chromium():
    # Playwright's event loop would make Django refuse database calls, so it must end with the module.
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture
def new_page(chromium):
    """Opens pages, each with its own cookies. A console error or a request to another host fails the test."""
    faults, contexts = [], []

    def open_page(**options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(f"{page.url}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        local = ("http://127.0.0.1:", "data:", "blob:", "file:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo, once its workers have loaded and computed every study. Its tests share it."""
    # Nothing listens at these addresses: the demo must ignore them.
    ignored = {"DATABASE_URL": "postgres://127.0.0.1:1/none", "REDIS_URL": "redis://127.0.0.1:1"}
    with Portal(tmp_path_factory.mktemp("demo"), "--demo", **ignored) as portal:
        with closing(sqlite3.connect(portal.folder / "data/demo/portal.sqlite3")) as database:
            eventually(lambda: time.sleep(1) or database.execute("SELECT 1 FROM jobs_job").fetchall() == [], 400)
        yield portal


@pytest.fixture
def production(tmp_path):
    """A portal on PostgreSQL and Redis."""
    database = new_database(os.environ["TEST_DATABASE_URL"])
    with redis() as redis_url, Portal(tmp_path, DATABASE_URL=database, REDIS_URL=redis_url) as portal:
        yield portal
