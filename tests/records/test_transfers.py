"""`replace`, `skip_invalid` and undo."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.records import store, undoing
from apps.records.problems import Conflict, Rejected
from tests.cast import browser, reads_of

MONTHLY = {"source": "Core lab", "replace": True, "reason": "Monthly transfer"}


def values(trial):
    return {(row["subject"], row["reader"]): row["value"] for row in trial.rows("reads")}


def undo(trial, version=None):
    access = trial.access()
    return undoing.undo(access, store.batches_for(access).get(version=version or access.study.version), "Wrong file")


def test_replace_withdraws_only_what_its_own_source_lacks(trial):
    trial.write("reads", reads_of("size", R1=[1, 2, 3]), source="core  LAB")
    trial.write("reads", reads_of("size", R2=[4]), source="Site")
    trial.write("reads", reads_of("size", R3=[5]))
    done = trial.write("reads", reads_of("size", R1=[1, 9]), **MONTHLY)
    assert done.counts == {"added": 0, "changed": 1, "unchanged": 1, "withdrawn": 1, "skipped": 0}
    assert values(trial) == {("001", "R1"): "1", ("002", "R1"): "9", ("001", "R2"): "4", ("001", "R3"): "5"}


def test_replace_needs_a_source_and_a_reason(trial):
    trial.write("reads", reads_of("size", R1=[1, 2]), source="Core lab")
    for lacking in ("source", "reason"):
        with pytest.raises(Rejected) as refused:
            trial.write("reads", reads_of("size", R1=[1]), **{**MONTHLY, lacking: ""})
        assert [found.column for found in refused.value.problems] == [lacking]


@pytest.mark.parametrize("fault", [{"value": "big"}, {"endpoint": "siz"}, {"role": "boss"}, {"subject": ""}])
def test_replace_keeps_the_stored_version_of_a_bad_row(trial, fault):
    rows = reads_of("size", R1=[1], R2=[2], R3=[3])
    trial.write("reads", rows, source="Core lab")
    done = trial.write("reads", [rows[0], {**rows[1], **fault}], skip_invalid=True, **MONTHLY)
    assert done.skipped == {"invalid": 1}
    assert values(trial) == {("001", "R1"): "1", ("001", "R2"): "2"}


def test_replace_keeps_a_row_whose_key_would_have_been_completed(trial):
    start = {"event": "charter_start_agreed", "date": "2024-01-01"}
    trial.write("milestones", [start, {"event": "charter_signed", "date": "2024-03-01"}], source="Core lab")
    done = trial.write("milestones", [start, {"event": "signd", "date": "2024-03-01"}], skip_invalid=True, **MONTHLY)
    assert done.counts["withdrawn"] == 0


def test_rows_that_rest_on_a_skipped_one_are_skipped_too(trial):
    rows = [
        {"event": "charter_sent", "version": "0.1", "date": "2099-01-01"},
        {"event": "charter_returned", "version": "0.1", "date": "2024-02-01"},
        {"event": "first_read", "date": "2024-05-01"},
    ]
    assert trial.write("milestones", rows, skip_invalid=True).skipped == {"invalid": 2}
    assert [row["event"] for row in trial.rows("milestones")] == ["first_read"]


def test_skip_invalid_does_not_pass_over_a_bad_withdrawal(trial):
    with pytest.raises(Rejected):
        trial.write("reads", withdraw=reads_of("size", R1=[1]), skip_invalid=True, reason="Gone")


def test_a_feeds_withdrawal_of_what_is_not_stored_counts_as_unchanged(trial):
    trial.write("reads", reads_of("size", R1=[1, 2]))
    leaving = [*reads_of("size", R1=[1, 2, 3]), {"subject": "001", "endpoint": "other", "reader": "R1"}]
    done = trial.write("reads", reads_of("size", R1=[1]), leaving, withdraw_if_stored=True, reason="Feed")
    assert (done.counts["unchanged"], done.counts["withdrawn"], done.removals) == (4, 1, 1)


def test_a_write_may_not_change_what_was_written_after_it_looked(trial):
    seen = trial.write("reads", reads_of("size", R1=[1, 2])).applied_version
    trial.write("reads", reads_of("size", R1=[5]), reason="Re-measured")
    assert trial.write("reads", reads_of("size", R1=[None, 7]), reason="Typo", seen_version=seen).counts["changed"] == 1
    for late in ({"rows": reads_of("size", R1=[6])}, {"withdraw": reads_of("size", R1=[1])}):
        with pytest.raises(Conflict):
            trial.write("reads", reason="Typo", seen_version=seen, **late)


def test_an_undo_is_a_batch_that_can_be_undone(trial):
    trial.write("reads", reads_of("size", R1=[1, 2, 3]), source="Core lab")
    first = values(trial)
    version = trial.write("reads", reads_of("size", R1=[1, 9, None, 4]), **MONTHLY).applied_version
    second = values(trial)
    undo(trial)
    assert (values(trial), undoing.undone(trial.id)) == (first, {version})
    with pytest.raises(Rejected):
        undo(trial, version)
    undo(trial)
    assert (values(trial), undoing.undone(trial.id)) == (second, {version + 1})


def test_an_undo_leaves_a_later_correction(trial):
    version = trial.write("reads", reads_of("size", R1=[1, 2])).applied_version
    trial.write("reads", reads_of("size", R1=[5]), reason="Re-measured")
    assert undo(trial, version)[1] == 1
    assert values(trial) == {("001", "R1"): "5"}


def test_a_row_that_an_undo_put_back_keeps_its_source(trial):
    trial.write("reads", reads_of("size", R1=[1, 2], R2=[3]), source="Core lab")
    trial.write("reads", reads_of("size", R3=[4]), source="Site")
    trial.write("reads", reads_of("size", R1=[1, 8], R3=[9]), **MONTHLY)
    undo(trial)
    trial.write("reads", reads_of("size", R1=[1]), **MONTHLY)
    assert values(trial) == {("001", "R1"): "1", ("001", "R3"): "4"}


def test_an_undo_converts_no_unit_twice(trial):
    row = {"subject": "1", "method": "FS", "side": "left", "volume": "3.5", "unit": "ml", "icv": "1500"}
    trial.write("volumes", [row])
    before = trial.rows("volumes")
    trial.write("volumes", [{**row, "volume": "3.6"}], reason="Rerun")
    undo(trial)
    assert trial.rows("volumes") == before


def test_the_undo_page_asks_for_a_reason_and_runs_the_checks(cast, trial):
    version = trial.write("reads", reads_of("size", R1=[1])).applied_version
    url = f"{trial.url}data/batches/%s/undo/"
    assert "Withdraw them first" in trial.browser.post(url % (version - 1), {"reason": "No"}).text
    assert "required" in trial.browser.post(url % version, {"reason": " "}).text
    assert browser(cast.cro_viewer).post(url % version, {"reason": "No"}).status_code == 403
    assert browser(cast.sponsor_editor).get(url % version).status_code == 404
    assert "1 withdrawn" in trial.browser.post(url % version, {"reason": "No"}, follow=True).text
    assert values(trial) == {}


TRANSFER = st.lists(st.tuples(st.sampled_from("123"), st.sampled_from(["1", "2", "", "bad"])), min_size=1, max_size=5)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(TRANSFER, min_size=2, max_size=3))
def test_any_transfers_reconcile_and_undo_in_reverse(trial, transfers):
    with transaction.atomic():
        history = []
        for transfer in transfers:
            before = values(trial)
            rows = [{"subject": s, "endpoint": "size", "reader": "R1", "value": value} for s, value in transfer]
            done = trial.write("reads", rows, skip_invalid=True, **MONTHLY)
            assert sum(done.counts.values()) - done.counts["withdrawn"] == len(rows)
            assert len(values(trial)) == len(before) + done.counts["added"] - done.counts["withdrawn"]
            history += [(done.applied_version, before)] if done.writes else []
        for version, before in reversed(history):
            assert undo(trial, version)[1] == 0
            assert values(trial) == before
        transaction.set_rollback(True)
