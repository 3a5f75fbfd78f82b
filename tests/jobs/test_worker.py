import threading
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from apps.jobs import heartbeats, queue, tasks, worker
from apps.jobs.models import Heartbeat, Job
from apps.jobs.runner import drain
from apps.metrics import runs
from apps.metrics.models import Run
from tests.cast import reads_of

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def keep_the_tests_connection(monkeypatch):
    monkeypatch.setattr(tasks, "connection", Mock())


def test_a_sweep_recomputes_after_an_upgrade_and_asks_only_once(trial):
    trial.write("reads", reads_of("size", R1=[10, 12, 15], R2=[11, 12, 14]))
    drain()
    count = Run.objects.update(code="older")
    worker.sweep()
    worker.sweep()
    assert Job.objects.filter(kind=runs.JOB).count() == count > 0
    drain()
    assert runs.state(trial.access().study).status == "current"


def test_one_broken_sweep_does_not_stop_the_next(bench, monkeypatch):
    sweeps = {"free": Mock(side_effect=ValueError), "ordered": lambda: queue.enqueue("ordered", 1, "owed")}
    for name, sweep in sweeps.items():
        monkeypatch.setitem(queue.KINDS, name, replace(queue.KINDS[name], sweep=sweep))
    worker.sweep()
    drain()
    assert bench.published == ["owed"]


def test_a_sweep_clears_only_old_failures_and_long_silent_workers(bench):
    for name, age in (("old", timedelta(days=31)), ("recent", timedelta(minutes=5))):
        queue.enqueue("free", 1, name)
        Job.objects.filter(key=name).update(failed_at=timezone.now() - age)
        heartbeats.beat(name, queue.METRICS)
        Heartbeat.objects.filter(process=name).update(seen_at=timezone.now() - age)
    worker.sweep()
    assert (Job.objects.get().key, Heartbeat.objects.get().process) == ("recent", "recent")


def test_a_write_does_not_wait_for_a_broker_that_hangs(
    bench, settings, monkeypatch, django_capture_on_commit_callbacks
):
    settings.REDIS_URL = "redis://unused"
    thaw, sent = threading.Event(), []
    monkeypatch.setattr(tasks, "work", Mock(apply_async=lambda args, queue: sent.append(thaw.wait(10))))
    with django_capture_on_commit_callbacks(execute=True):
        for key in "abcdef":
            queue.enqueue("free", 1, key)
    thaw.set()
    tasks._sender.submit(int).result()
    assert sent in ([True], [True, True])
