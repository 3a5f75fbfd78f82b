"""Several workers at once, each with its own connection. SQLite's in-memory test database can't show this."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.jobs.models import Job
from apps.jobs.queue import METRICS, enqueue
from apps.jobs.runner import claim, drain

pytestmark = [pytest.mark.services, pytest.mark.django_db(transaction=True)]


def worker():
    try:
        drain()
    finally:
        connection.close()


def test_racing_workers_run_each_job_once_and_in_order(bench):
    keys = [f"{study}-{number:02}" for number in range(15) for study in range(4)]
    for key in keys:
        enqueue("ordered", int(key[0]), key)
    with ThreadPoolExecutor() as pool:
        for running in [pool.submit(worker) for _ in range(6)]:
            running.result()
    assert sorted(bench.published, key=lambda key: key[0]) == sorted(keys)


@pytest.mark.parametrize("stage", ["before", "during"])
def test_a_job_that_outlasts_its_lease_keeps_it_and_holds_up_no_other(bench, settings, stage):
    settings.LEASE_SECONDS = 1
    began, finish = threading.Event(), threading.Event()
    setattr(bench, stage, lambda job: began.set() or finish.wait(20))
    enqueue("free", 1, "slow")
    with ThreadPoolExecutor() as pool:
        pool.submit(worker)
        began.wait(20)
        time.sleep(1.3)
        enqueue("free", 2, "other")
        taken = claim(METRICS).job.key, list(bench.published)
        finish.set()
    assert taken == ("other", [])
    assert bench.published == ["slow"]


def test_a_lost_connection_costs_no_attempt(bench):
    def disconnect(job):
        bench.during = lambda job: None
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    bench.during = disconnect
    enqueue("free", 1, "a")
    drain()
    assert list(Job.objects.values_list("attempts", "errors")) == [(0, 0)]
    bench.let_time_pass()
    drain()
    assert bench.published == ["a"]
