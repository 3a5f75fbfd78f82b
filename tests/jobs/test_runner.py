import errno
from dataclasses import replace
from unittest.mock import Mock

import pytest
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Organization
from apps.jobs import origin
from apps.jobs.models import Job, Lease
from apps.jobs.queue import BACKGROUND, IMPORTS, KINDS, METRICS, enqueue
from apps.jobs.runner import claim, drain, run

pytestmark = pytest.mark.django_db
DISK_FULL = OSError(errno.ENOSPC, "No space left on device")


def test_a_job_runs_once_and_leaves_nothing_behind(bench):
    enqueue("free", 1, "a")
    drain()
    drain()
    assert bench.published == ["a"]
    assert not Job.objects.exists()
    assert not Lease.objects.exists()


def test_a_write_that_rolls_back_owes_nothing(bench):
    with transaction.atomic():
        enqueue("free", 1, "a")
        transaction.set_rollback(True)
    assert claim(METRICS) is None


def test_one_run_answers_earlier_requests_but_not_one_made_meanwhile(bench):
    for _ in range(3):
        enqueue("free", 1, "a")
    held = claim(METRICS)
    enqueue("free", 1, "a")
    assert claim(METRICS) is None
    run(held)
    drain()
    assert bench.published == ["a", "a"]


def test_users_writes_come_before_background_work(bench):
    enqueue("free", 1, "swept", BACKGROUND)
    enqueue("free", 1, "swept, then written", BACKGROUND)
    enqueue("free", 2, "written")
    enqueue("free", 1, "swept, then written")
    drain()
    assert bench.published == ["swept, then written", "written", "swept"]


def test_a_long_import_holds_up_only_its_own_studys_imports(bench):
    for study, key in ((1, "long"), (1, "next"), (2, "other study")):
        enqueue("ordered", study, key)
    enqueue("free", 1, "refresh")
    long = claim(IMPORTS)
    drain()
    assert bench.published == ["other study", "refresh"]
    run(long)
    drain()
    assert bench.published[2:] == ["long", "next"]


def test_a_retry_keeps_its_place_in_the_order(bench):
    bench.before = Mock(side_effect=[ValueError, None, None])
    enqueue("ordered", 1, "first")
    enqueue("ordered", 1, "second")
    drain()
    assert bench.published == []
    bench.let_time_pass()
    drain()
    assert bench.published == ["first", "second"]


@pytest.mark.parametrize("stalled_one", [None, ValueError])
def test_a_worker_that_lost_its_lease_changes_nothing(bench, stalled_one):
    enqueue("free", 1, "a")
    stalled = claim(METRICS)
    bench.let_time_pass()
    successor = claim(METRICS)
    bench.before = Mock(side_effect=[stalled_one, None])
    run(stalled)
    assert (bench.published, Job.objects.get().errors, Lease.objects.get().owner) == ([], 0, successor.owner)
    run(successor)
    assert bench.published == ["a"]


def test_an_error_while_publishing_stores_none_of_it(bench):
    def store_half(job):
        Organization.objects.create(name="Half", kind="cro")
        raise ValueError

    bench.during = store_half
    enqueue("free", 1, "a")
    drain()
    assert not Organization.objects.exists()
    assert Job.objects.get().errors == 1


def test_a_job_that_always_raises_backs_off_fails_and_frees_its_lane(bench):
    bench.before = Mock(side_effect=[KeyError("a subject")] * 4 + [None])
    enqueue("ordered", 1, "bad")
    enqueue("ordered", 1, "good")
    waits = []
    for _ in range(3):
        began = timezone.now()
        drain()
        waits.append(int((Job.objects.get(key="bad").not_before - began).total_seconds()))
        bench.let_time_pass()
    drain()
    assert (waits, bench.given_up, bench.published) == ([1, 2, 4], ["bad"], ["good"])
    assert Job.objects.exclude(failed_at=None).get().cause == "KeyError"


def test_a_job_fails_even_if_reporting_that_fails(bench, monkeypatch):
    monkeypatch.setitem(KINDS, "free", replace(KINDS["free"], give_up=Mock(side_effect=ValueError)))
    bench.before = Mock(side_effect=ValueError)
    enqueue("free", 1, "a")
    for _ in range(4):
        bench.let_time_pass()
        drain()
    assert Job.objects.get().failed_at


def test_outages_and_killed_workers_use_up_none_of_the_tries(bench):
    bench.before = Mock(side_effect=[DISK_FULL] * 12 + [ValueError] * 3 + [None])
    enqueue("free", 1, "a")
    for _ in range(7):
        assert claim(METRICS)
        bench.let_time_pass()
    for _ in range(16):
        drain()
        bench.let_time_pass()
    assert (bench.published, bench.given_up) == (["a"], [])


def test_a_job_that_keeps_killing_its_worker_fails(bench):
    enqueue("free", 1, "a")
    for _ in range(8):
        assert claim(METRICS)
        bench.let_time_pass()
    drain()
    assert (bench.published, bench.given_up, Job.objects.get().cause) == ([], ["a"], "Worker lost")


def test_a_success_clears_an_earlier_failure_of_the_same_work(bench):
    enqueue("free", 1, "a")
    Job.objects.update(failed_at=timezone.now())
    enqueue("free", 1, "a")
    drain()
    assert not Job.objects.exists()


def test_a_kind_that_only_a_newer_version_knows_is_left_for_it(bench):
    enqueue("free", 1, "a")
    Job.objects.update(kind="future")
    drain()
    assert Job.objects.get().attempts == 0


def test_a_worker_that_is_stopping_takes_no_further_job(bench):
    enqueue("free", 1, "a")
    enqueue("free", 1, "b")
    drain(until=lambda: bool(bench.published))
    assert bench.published == ["a"]


def test_a_job_and_those_it_asks_for_run_under_the_requests_id(bench):
    seen = []
    bench.before = lambda job: seen.append(origin.request_id.get())
    bench.during = lambda job: job.key == "import" and enqueue("free", 1, "refresh")
    with origin.serving("abc"):
        enqueue("ordered", 1, "import")
    drain()
    assert (seen, origin.request_id.get()) == (["abc", "abc"], "")


def test_a_job_that_another_worker_gave_up_meanwhile_is_not_claimed(bench, monkeypatch):
    enqueue("free", 1, "a")
    seen_earlier = Mock(order_by=Mock(return_value=list(Job.objects.all())))
    Job.objects.update(failed_at=timezone.now())
    monkeypatch.setattr("apps.jobs.runner.claimable", lambda queue: seen_earlier)
    assert claim(METRICS) is None
    assert not Lease.objects.exists()
