from datetime import timedelta

import pytest
from django.utils import timezone

from apps.jobs import queue, runner
from apps.jobs.models import Job, Lease


class Bench:
    """A kind of job that notes what becomes of it, and does whatever a test puts in `before` and `during`."""

    def __init__(self):
        self.published, self.given_up = [], []
        self.before = self.during = lambda job: None

    def prepare(self, job):
        self.before(job)

        def publish():
            self.during(job)
            self.published.append(job.key)

        return publish

    def give_up(self, job):
        self.given_up.append(job.key)

    def let_time_pass(self):
        past = timezone.now() - timedelta(seconds=5)
        Job.objects.update(not_before=past)
        Lease.objects.update(expires_at=past)


@pytest.fixture
def bench(monkeypatch):
    made = Bench()
    for name in list(queue.KINDS):
        monkeypatch.delitem(queue.KINDS, name)
    for name, line, in_order in (("free", queue.METRICS, False), ("ordered", queue.IMPORTS, True)):
        monkeypatch.setitem(queue.KINDS, name, queue.Kind(name, line, made.prepare, in_order, made.give_up))
    monkeypatch.setattr(runner, "OUTAGE_PAUSE_SECONDS", 0.5)
    return made
