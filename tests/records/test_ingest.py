"""The rules of every write."""

from datetime import date

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.records.datasets import DATASETS
from apps.records.ingest import apply
from apps.records.models import Batch
from apps.records.planning import Write, plan
from apps.records.problems import Rejected
from apps.records.store import Stored
from apps.records.table import Table
from tests.cast import reads_of

KEY = {"subject": "007", "endpoint": "response", "reader": "R1"}
READ = {**KEY, "value": "PR", "read_date": "30JUN08"}


def problems(trial, dataset, rows=(), **options):
    version = trial.access().study.version
    with pytest.raises(Rejected) as rejected:
        trial.write(dataset, rows, **options)
    assert trial.access().study.version == version
    return rejected.value.problems


def test_identifiers_stay_text_and_cells_are_parsed(trial):
    trial.write("reads", [READ, {**READ, "subject": "7", "value": " partial  response "}])
    assert [(r["subject"], r["value"], r["read_date"], r["role"], r["occasion"]) for r in trial.rows("reads")] == [
        ("007", "PR", date(2008, 6, 30), "primary", 1),
        ("7", "PR", date(2008, 6, 30), "primary", 1),
    ]


def test_every_error_is_reported_with_its_place_and_nothing_is_stored(trial):
    rows = [
        READ,
        {**READ, "reader": "R2", "value": "XX", "read_date": "2008-02-30"},
        {**READ, "endpoint": "size", "value": "inf"},
        {**READ, "subject": " "},
        {**READ, "endpoint": "volume"},
        {**READ, "reader": "R3", "scan_date": "2008-07-01"},
    ]
    found = problems(trial, "reads", rows)
    assert {(p.row, p.column, p.value) for p in found} == {
        (2, "value", "XX"),
        (2, "read_date", "2008-02-30"),
        (3, "value", "inf"),
        (4, "subject", " "),
        (5, "endpoint", "volume"),
        (6, "read_date", "2008-06-30"),
    }
    assert "CR, PR, SD, PD" in next(p.message for p in found if p.value == "XX")
    assert trial.rows("reads") == []


def test_the_same_rows_sent_again_add_nothing(trial):
    trial.write("reads", [READ])
    version = trial.access().study.version
    assert trial.write("reads", [{**READ, "value": "pr", "read_date": "2008-06-30"}]).counts["unchanged"] == 1
    assert trial.access().study.version == version


def test_a_correction_needs_a_reason_and_keeps_what_it_leaves_out(trial):
    trial.write("reads", [READ])
    before = trial.access().study.version
    assert "reason" in problems(trial, "reads", [{**KEY, "value": "SD"}])[0].message
    assert trial.write("reads", [{**KEY, "value": "SD"}], reason="Typing error").counts["changed"] == 1
    assert [(r["value"], r["read_date"]) for r in trial.rows("reads")] == [("SD", date(2008, 6, 30))]
    assert [r["value"] for r in trial.rows("reads", before)] == ["PR"]
    batch = Batch.objects.latest("version")
    assert (batch.user, batch.reason, batch.changed) == (trial.editor, "Typing error", 1)


def test_an_empty_cell_clears_a_value(trial):
    trial.write("reads", [READ])
    trial.write("reads", [{**KEY, "read_date": None}], reason="Unknown")
    assert [(r["value"], r["read_date"]) for r in trial.rows("reads")] == [("PR", None)]


def test_a_withdrawn_row_is_gone_until_it_is_sent_again(trial):
    trial.write("reads", [READ])
    assert "reason" in problems(trial, "reads", withdraw=[KEY])[0].message
    assert trial.write("reads", withdraw=[KEY], reason="Wrong study").counts["withdrawn"] == 1
    assert trial.rows("reads") == []
    assert trial.write("reads", withdraw=[KEY], reason="Wrong study").counts["withdrawn"] == 0
    assert trial.write("reads", [READ]).counts["added"] == 1


def test_a_scan_of_the_study_finds_the_current_rows_at_every_version(trial):
    other = {**READ, "subject": "008"}
    trial.write("reads", [READ, other])
    trial.write("reads", [{**KEY, "value": "SD"}], reason="Typing error")
    trial.write("reads", withdraw=[other], reason="Wrong study")
    trial.write("reads", [{**other, "value": "PD"}])
    last = trial.access().study.version
    scans = [sorted(Stored(trial.id, version).rows("reads")["value"]) for version in range(last - 4, last + 1)]
    assert scans == [[], ["PR", "PR"], ["PR", "SD"], ["SD"], ["PD", "SD"]]


def test_withdrawing_a_key_that_was_never_stored_is_an_error(trial):
    assert "No stored row" in problems(trial, "reads", withdraw=[KEY], reason="Wrong study")[0].message


def test_two_values_for_one_key_are_an_error_on_the_later_row(trial):
    [found] = problems(trial, "reads", [READ, {**READ, "reader": "R2"}, {**READ, "value": "PD"}])
    assert found.row == 3
    assert "Row 1" in found.message
    assert trial.write("reads", [READ, READ]).counts["added"] == 1


def test_a_missing_read_is_skipped_unless_na_is_a_level(trial):
    trial.write("endpoints", [{"key": "lesion", "scale": "nominal", "levels": ["present", "NA"]}])
    done = trial.write("reads", [*reads_of("response", R1=["", "NA", "SD"]), *reads_of("lesion", R1=["NA"])])
    assert (done.counts["added"], done.counts["skipped"]) == (2, 2)


def test_labels_match_whatever_their_case_or_spacing(trial):
    trial.write("reads", [{**READ, "visit": "Week 6"}])
    done = trial.write(
        "reads", [{**READ, "visit": "WEEK6", "endpoint": "Response"}, {**READ, "visit": "week  6", "reader": "R2"}]
    )
    assert (done.counts["unchanged"], done.counts["added"]) == (1, 1)
    assert {row["visit"] for row in trial.rows("reads")} == {"Week 6"}


def test_a_misspelt_column_is_refused_rather_than_dropped(trial):
    assert problems(trial, "reads", [{**READ, "ocasion": 2}])[0].column == "ocasion"


@pytest.mark.parametrize("text", ['O\'Brien "%s" %(x)s ?; --', "\\N", "Åberg\t1", "<b>=1+1</b>"])
def test_text_is_stored_as_it_came(trial, text):
    trial.write("reads", [{**READ, "subject": text}])
    assert trial.rows("reads")[0]["subject"] == text


@pytest.mark.parametrize("text", ["a\x00b", "\ud800", "x" * 101])
def test_text_that_no_database_can_hold_is_refused(trial, text):
    assert problems(trial, "reads", [{**READ, "subject": text}])[0].column == "subject"


def test_a_dry_run_stores_nothing(trial):
    assert trial.write("reads", [READ], dry_run=True).counts["added"] == 1
    assert trial.rows("reads") == []


def test_a_plan_that_another_write_overtook_is_made_again(trial):
    overtaken = plan(Write(trial.access(), DATASETS["reads"], Table.of([{**READ, "value": "PD"}])))
    trial.write("reads", [READ])
    with pytest.raises(Rejected):
        apply(overtaken)
    assert [row["value"] for row in trial.rows("reads")] == ["PR"]


def test_an_endpoint_cannot_change_from_under_its_reads(trial):
    trial.write("endpoints", [{"key": "grade", "scale": "ordinal", "levels": "1, 2, 3"}])
    trial.write("reads", reads_of("grade", R1=[1, 3.0]))
    assert "3" in problems(trial, "endpoints", [{"key": "grade", "levels": "1, 2"}], reason="Fewer")[0].message
    assert "has reads" in problems(trial, "endpoints", withdraw=[{"key": "grade"}], reason="Unused")[0].message
    assert trial.write("endpoints", [{"key": "grade", "levels": "1, 2, 3, 4"}], reason="More").counts["changed"] == 1


def test_a_writes_queries_do_not_grow_with_its_rows(trial):
    trial.write("reads", reads_of("size", R1=[0]))
    counts = []
    for subjects in (3, 400):
        with CaptureQueriesContext(connection) as queries:
            trial.write("reads", reads_of("size", R1=range(subjects)))
        counts.append(len(queries))
    assert counts[1] <= counts[0] + 1  # whole statements, and the rest of the rows


def test_viewers_and_the_blinded_party_cannot_write(cast, trial):
    for user in (cast.cro_viewer, cast.sponsor_admin):
        with pytest.raises(PermissionDenied):
            trial.write("modalities", [{"modality": "CT"}], user=user)
