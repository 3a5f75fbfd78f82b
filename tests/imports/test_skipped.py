"""Skipped rows stay listed until they are resolved."""

import pytest

from apps.imports import skipped
from tests.cast import browser, reads_of

HEADER = "subject,endpoint,reader,value\n"


def load(trial, lines, **options):
    report = trial.upload("reads", HEADER + lines, skip_invalid=True, **options)
    assert report["status"] == "done", report["errors"]
    assert report["rows"] == sum(report[name] for name in ("added", "changed", "unchanged", "skipped"))
    return report


def listed(trial):
    return [row.row for row in skipped.waiting(trial.access())]


def test_a_row_stays_until_its_key_arrives_by_any_way(trial):
    report = load(trial, "001,size,R1,big\n002,size,R1,huge\n003,size,R1,3\n004,size,R1,4,5\n")
    assert (report["skipped_by_cause"], listed(trial)) == ({"invalid": 3}, [5, 2, 3])
    assert "3 rows that earlier imports skipped" in trial.browser.get(f"{trial.url}imports/").text
    trial.write("reads", reads_of("size", R1=[1], R2=[1, 2]))
    assert listed(trial) == [5, 3]
    load(trial, "002,size,r1,2\n")
    assert listed(trial) == [5]


def test_the_same_bad_row_is_listed_once(trial):
    load(trial, "001,size,R1,big\n")
    load(trial, "000,size,R1,1\n001,size,R1,big\n")
    assert listed(trial) == [3]


@pytest.mark.parametrize(("value", "left"), [(8, [2]), (7, [])])
def test_a_row_with_an_unreadable_key_is_known_by_its_other_cells(trial, value, left):
    trial.upload("reads", "subject,endpoint,reader,role,value\n001,size,R1,boss,7\n", skip_invalid=True)
    trial.write("reads", reads_of("size", R1=[value]))
    assert listed(trial) == left


def test_a_row_with_no_subject_goes_only_with_its_sources_next_whole_transfer(trial):
    load(trial, ",size,R1,7\n002,size,R1,2\n", source="Core lab")
    trial.write("reads", reads_of("size", R1=[7]))
    assert listed(trial) == [2]
    load(trial, "002,size,R1,2\n", source="Core lab", replace=True)
    assert listed(trial) == []


def test_an_undone_import_takes_its_skipped_rows_along(trial):
    batch = load(trial, "001,size,R1,big\n002,size,R1,2\n")["batch"]
    trial.api.post(f"{trial.api_url}batches/{batch}/undo/", {"reason": "Wrong study"})
    assert listed(trial) == []


def test_the_list_downloads_for_mending_and_only_editors_dismiss(cast, trial):
    load(trial, "001,size,R1,big\n002,size,R1,huge\n")
    url = f"{trial.url}imports/skipped/"
    assert "huge" in browser(cast.cro_viewer).get(url).text
    assert "huge" not in browser(cast.sponsor_admin).get(url).text
    assert browser(cast.cro_viewer).post(url, {"all": ""}).status_code == 403
    mended = trial.browser.get(url, {"format": "csv"}).content.replace(b",big,", b",1,")
    report = trial.upload("reads", mended, skip_invalid=True)
    assert (report["errors"][0]["value"], report["added"], listed(trial)) == ("huge", 1, [3]), report["errors"]
    trial.browser.post(url, {"row": [skipped.waiting(trial.access()).get().pk, "x"]})
    assert listed(trial) == []
