from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.jobs import heartbeats
from apps.jobs.models import Heartbeat, Job
from apps.jobs.queue import METRICS, QUEUES, enqueue
from apps.jobs.runner import claim
from tests.cast import api, browser


@pytest.fixture
def status(cast):
    for queue in QUEUES:
        heartbeats.beat(f"host:{queue}", queue)
    return lambda: api(cast.site_admin).get("/api/v1/status/").json()


def ago(**time):
    return timezone.now() - timedelta(**time)


def test_only_a_site_administrator_sees_it(cast, trial):
    assert browser(cast.site_admin).get("/status/").status_code == 200
    assert browser(cast.cro_admin).get("/status/").status_code == 403
    assert api(cast.cro_admin).get("/api/v1/status/").status_code == 403
    assert api(cast.site_admin, study_id=trial.id).get("/api/v1/status/").status_code == 403


def test_a_silent_worker_is_a_problem(status):
    assert status()["ok"]
    Heartbeat.objects.filter(role=METRICS).update(seen_at=ago(minutes=1))
    report = status()
    assert (report["ok"], report["problems"]) == (False, ["No worker serves the metrics queue."])
    assert [worker["alive"] for worker in report["workers"]] == [True, False]


def test_it_gives_a_queues_length_and_age(status):
    for key in "aab":
        enqueue("analysis", 1, key)
    claim(METRICS)
    Job.objects.filter(key="b").update(created_at=ago(minutes=7))
    report = status()
    queue = {"name": "metrics", "workers": 1, "running": 1, "waiting": 2, "oldest_seconds": pytest.approx(420, abs=30)}
    assert report["queues"][1] == queue
    assert report["problems"] == ["A job has been in the metrics queue for 7 minutes."]


def test_it_lists_failed_jobs_without_naming_the_study(cast, status, empty_trial):
    enqueue("analysis", empty_trial.id, "charter")
    Job.objects.update(failed_at=ago(hours=1), cause="KeyError")
    assert status()["problems"] == ["1 job failed in the last 24 hours."]
    page = browser(cast.site_admin).get("/status/").text
    assert "KeyError" in page
    assert "TRIAL-1" not in page
    Job.objects.update(failed_at=ago(days=2))
    assert status()["ok"]
    assert status()["failed"][0]["study_id"] == empty_trial.id


def test_the_setup_link_works_until_there_is_an_administrator(db, client, capsys, request):
    call_command("setup_link")
    assert client.get(capsys.readouterr().out.strip()).status_code == 200
    request.getfixturevalue("cast")
    with pytest.raises(CommandError, match="has a site administrator"):
        call_command("setup_link")
