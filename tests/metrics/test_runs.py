import dataclasses
from datetime import date, timedelta

import pytest
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.metrics import runs
from apps.metrics.declarations import ANALYSES
from apps.metrics.models import ResultRow, Run

STARTED = {"event": "charter_start_agreed", "date": "2008-04-25"}
SIGNED = {"event": "charter_signed", "version": "1.0", "date": "2008-06-30"}


def state(trial):
    return runs.state(trial.access().study)


def charter_runs():
    return Run.objects.filter(analysis="charter")


@pytest.fixture
def signed(empty_trial):
    empty_trial.write("milestones", [STARTED, SIGNED])
    drain()
    return empty_trial


def test_a_study_with_no_data_is_current(empty_trial):
    assert state(empty_trial) == runs.State(runs.CURRENT, None, [])


def test_a_write_leaves_the_study_computing_until_its_runs_are_published(empty_trial):
    empty_trial.write("milestones", [STARTED, SIGNED])
    assert state(empty_trial).status == runs.COMPUTING
    drain()
    assert state(empty_trial).status == runs.CURRENT
    assert charter_runs().values_list("version", "code", "day").get() == (1, ANALYSES["charter"].code, None)


def test_only_the_analyses_that_read_a_dataset_go_stale(signed):
    signed.write("modalities", [{"modality": "CT"}])
    assert "amendments" in state(signed).stale
    assert "charter" not in state(signed).stale


def test_a_target_makes_stale_only_what_has_data(signed):
    ran = set(Run.objects.values_list("analysis", flat=True))
    signed.write("targets", [{"metric": "charter_weeks", "target": 8}])
    assert set(state(signed).stale) == ran < set(ANALYSES)


def test_a_superseded_run_goes_with_its_rows_unless_it_is_pinned(signed):
    signed.write("milestones", [{**SIGNED, "date": "2008-07-01"}], reason="Typo")
    drain()
    pinned = charter_runs().get()
    charter_runs().update(is_pinned=True)
    signed.write("milestones", [{**SIGNED, "date": "2008-07-04"}], reason="Typo")
    assert signed.figure("charter_weeks").value == 10
    assert charter_runs().count() == 2
    stored = ResultRow.objects.filter(metric="charter_weeks")
    assert sorted(stored.values_list("value", flat=True)) == [67 / 7, 10]
    assert stored.get(run=pinned).value == 67 / 7


def test_an_open_clock_is_read_again_the_next_day(empty_trial, monkeypatch):
    monkeypatch.setattr(timezone, "localdate", lambda *_: date(2008, 5, 2))
    empty_trial.write("milestones", [STARTED])
    assert empty_trial.figure("charter_open_weeks").value == 1
    monkeypatch.setattr(timezone, "localdate", lambda *_: date(2008, 5, 9))
    assert state(empty_trial).status == runs.COMPUTING
    runs.sweep()
    runs.sweep()
    assert Job.objects.filter(key="charter").count() == 1
    assert empty_trial.figure("charter_open_weeks").value == 2


def test_an_upgrade_recomputes(signed):
    charter_runs().update(code="older")
    assert state(signed).stale == ["charter"]
    runs.sweep()
    drain()
    assert state(signed).status == runs.CURRENT


def test_a_write_during_a_run_leaves_the_study_computing(empty_trial):
    empty_trial.write("milestones", [STARTED])
    publish = runs.prepare(Job.objects.get(key="charter"))
    empty_trial.write("milestones", [SIGNED])
    publish()
    assert "charter" in state(empty_trial).stale


def test_a_failure_keeps_the_old_results_and_is_tried_again_later(signed, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setitem(ANALYSES, "charter", dataclasses.replace(ANALYSES["charter"], compute=lambda *_: 1 / 0))
        signed.write("milestones", [{**SIGNED, "date": "2008-07-04"}], reason="Typo")
        while Job.objects.filter(failed_at=None).update(not_before=timezone.now()):
            drain()
        assert state(signed).status == runs.FAILED
        assert signed.figure("charter_weeks").value == 66 / 7
    runs.sweep()
    assert state(signed).status == runs.FAILED
    Job.objects.update(failed_at=timezone.now() - runs.RETRY_FAILED_AFTER - timedelta(seconds=1))
    runs.sweep()
    assert state(signed).status == runs.COMPUTING
    assert signed.figure("charter_weeks").value == 10
