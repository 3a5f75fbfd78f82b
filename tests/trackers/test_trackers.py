import io
from datetime import date

import openpyxl
import pytest

from apps.records import store
from apps.records.datasets import DATASETS
from apps.studies.access import open_studies
from apps.trackers import titles
from tests.cast import Trial, api, browser
from tests.imports.guide import TrackerPreview

HEADER = ["Protocol No.", "Study title", "Sponsor", "Modalities", "Charter start", "Draft 1 sent", "Signed off?", "FPI"]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def studies(user):
    return {access.study.code: access for access in open_studies(user)}


def rows(access, name, *columns):
    return sorted(store.rows_for(access, DATASETS[name]).values_list(*columns))


def test_a_workbook_creates_forty_studies_and_then_changes_nothing(cast):
    lines = [
        [f"ONC-{n:02}", f"Trial {n}", "sponsor", "CT; MRI", date(2024, 1, 1), "15-Jan-2024", date(2024, 3, 1), "TBD"]
        for n in range(40)
    ]
    content = workbook(
        Studies=[["Imaging portfolio, June"], [], HEADER, *lines],
        Amendments=[["Study", "Modality", "Reference", "Date", "Technical"], ["onc-07", "ct", 1.1, "1JUN24", "Y"]],
        Notes=[["Keep this up to date"]],
    )
    page = TrackerPreview(cast.cro_editor, content, "tracker.xlsx")
    assert (page.upload.report["counts"], page.errors, studies(cast.cro_editor)) == ({"new": 40}, [], {})
    assert page.use("mapping", {"Signed off?": "charter_signed"}).use("confirm").upload.is_applied
    created = studies(cast.cro_editor)
    assert rows(created["ONC-39"], "milestones", "event", "version", "date") == [
        ("charter_sent", "0.1", date(2024, 1, 15)),
        ("charter_signed", "1.0", date(2024, 3, 1)),
        ("charter_start_agreed", "", date(2024, 1, 1)),
    ]
    assert rows(created["ONC-07"], "amendments", "modality", "reference", "technical") == [("CT", "1.1", True)]
    assert rows(created["ONC-07"], "modalities", "modality") == [("CT",), ("MRI",)]
    # The file holds other sponsors' studies, so no study's history may offer it.
    assert {batch.file for batch in store.batches_for(created["ONC-07"])} == {None}
    again = TrackerPreview(cast.cro_editor, content, "tracker.xlsx").upload
    assert (again.report["counts"], again.mapping["studies"]) == ({"unchanged": 40}, {"Signed off?": "charter_signed"})


def test_an_update_shows_what_it_overwrites_and_asks_again_if_that_changes(cast, trial):
    trial.write("milestones", [{"event": "first_patient_in", "date": "2024-01-01"}])
    page = TrackerPreview(cast.cro_editor, "Study code,Title,Phase,FPI\ntrial-1,,3,2024-02-02\n")
    assert "<del>1 Jan 2024</del> → <mark>2 Feb 2024</mark>" in page.text
    assert not page.use("confirm").upload.is_applied
    trial.write("milestones", [{"event": "first_patient_in", "date": "2024-01-05"}], reason="Site's log")
    assert "changed after your preview" in page.use("confirm", reason="June tracker").text
    assert (trial.access().study.phase, trial.rows("milestones")[0]["date"]) == ("", date(2024, 1, 5))
    page.use("confirm", reason="June tracker")
    study = trial.access().study
    assert (study.title, study.phase, trial.rows("milestones")[0]["date"]) == ("A trial", "3", date(2024, 2, 2))


def test_errors_name_their_cells_and_a_study_with_one_is_left_whole(cast, trial):
    lines = [
        "Study,Title,Sponsor,Charter start,Charter signed",
        "A,Good,Sponsor,2024-01-01,2024-02-01",
        "B,Signed too early,Sponsor,2024-03-01,2024-02-01",
        "C,Not our partner,Rival sponsor,,",
        "D,,Sponsor,,",
        ",No code,Sponsor,,",
        "TRIAL-1,Renamed,Rival sponsor,,",
        "E,No partner,,,",
        "F,Once,Sponsor,,",
        "f,Twice,Sponsor,,",
    ]
    page = TrackerPreview(cast.cro_editor, "\n".join(lines))
    places = [(3, "Charter signed"), (4, "Sponsor"), (5, "Study"), (6, "Study"), (7, "Sponsor"), (8, "Sponsor")]
    assert page.errors == [*places, (10, "Study")]
    assert not page.use("confirm").upload.is_applied
    page.use("mapping", partner="Sponsor").use("confirm", skip_invalid="on")
    assert set(studies(cast.cro_editor)) == {"A", "E", "TRIAL-1"}


def test_a_heading_is_no_study_and_a_phase_loses_its_word(cast):
    page = TrackerPreview(cast.cro_editor, "Study,Title,Sponsor,Phase\nClosed studies,,,\nA,T,Sponsor,Phase 2b\nB-2,,,")
    assert page.errors == [(4, "Study")]
    page.use("confirm", skip_invalid="on")
    assert studies(cast.cro_editor)["A"].study.phase == "2b"


def test_a_column_matched_on_the_preview_keeps_the_version_in_its_title(cast, trial):
    page = TrackerPreview(cast.cro_editor, "Study,Draft 2 sent,Draft 2 feedback\nTRIAL-1,2024-01-01,2024-01-09\n")
    page.use("mapping", {"Draft 2 feedback": "charter_returned"}).use("confirm")
    assert [row["version"] for row in trial.rows("milestones")] == ["0.2", "0.2"]


def test_the_preview_shows_each_date_as_read_and_the_columns_that_are_not(cast, trial):
    text = "Study,Phase,Modalities,FPI,Kick-off call\nTRIAL-1,2,<b>CT/MRI; PET/CT,25/06/2024,01/05/2024\n"
    page = TrackerPreview(cast.cro_editor, text)
    modalities = "Modality &lt;b&gt;CT<br>Modality MRI<br>Modality PET/CT"
    assert f"Phase: 2<br>{modalities}<br>First patient in: 25 Jun 2024" in page.text
    assert "Not read: “Kick-off call”." in page.text
    # Filling an empty detail overwrites nothing, so it needs no reason.
    assert page.use("confirm").upload.is_applied
    again = TrackerPreview(cast.cro_editor, text).text
    assert ("would change nothing" in again, "Confirm the import" in again) == (True, False)


def test_a_column_titled_values_leaves_its_sheet_in_use(cast, trial):
    page = TrackerPreview(cast.cro_editor, "Study,FPI,values\nTRIAL-1,2024-06-25,x\n")
    assert "1 row of studies" in page.text


def test_one_cell_settles_the_order_of_all_dates_or_else_the_user_does(cast):
    text = "Study,Title,Sponsor,FPI,DBL\nA,T,Sponsor,03/02/2024,%s\n"
    assert TrackerPreview(cast.cro_editor, text % "25/06/2024").upload.status == "done"
    TrackerPreview(cast.cro_editor, text % "").use("mapping", date_order="mdy").use("confirm")
    assert rows(studies(cast.cro_editor)["A"], "milestones", "date") == [(date(2024, 3, 2),)]


def test_a_tracker_reaches_only_what_its_uploader_may_change(cast, trial):
    text = "Study,Title,FPI\nTRIAL-1,Taken over,2024-01-01\n"
    for user in (cast.sponsor_editor, cast.rival):
        page = TrackerPreview(user, text).use("confirm", skip_invalid="on")
        assert page.upload.report["counts"] == {"errors": 1}
    assert ("A trial" in page.text, trial.access().study.title, trial.rows("milestones")) == (False, "A trial", [])
    assert browser(cast.cro_admin).get(TrackerPreview(cast.cro_editor, text).url).status_code == 404
    assert browser(cast.cro_viewer).get("/trackers/").status_code == 403


def test_the_blank_tracker_is_understood_and_can_copy_settings(cast, trial):
    trial.write("targets", [{"metric": "kappa", "endpoint": "response", "target": 0.7}])
    book = openpyxl.load_workbook(io.BytesIO(trial.browser.get("/trackers/template.xlsx").content))
    book["Studies"].append(["NEW", "A sister trial", "Sponsor", None, None, None, None, "trial-1"])
    book.save(content := io.BytesIO())
    page = TrackerPreview(cast.cro_editor, content.getvalue(), "tracker.xlsx").use("confirm")
    assert all(all(sheet["meanings"].values()) for sheet in page.upload.report["sheets"])
    assert rows(studies(cast.cro_editor)["NEW"], "targets", "endpoint", "target") == [("response", 0.7)]


def test_a_new_study_copies_settings_but_no_data_and_only_from_ones_own(cast, trial):
    trial.write("milestones", [{"event": "first_read", "date": "2024-01-01"}])
    trial.write("modalities", [{"modality": "CT"}])
    body = {"code": "NEW", "title": "T", "sponsor": "Sponsor", "modalities": ["PET"], "copy_settings_from": trial.id}
    assert trial.api.post("/api/v1/studies/", body).json()["modalities"] == ["PET"]
    new = studies(cast.cro_editor)["NEW"]
    columns = list(DATASETS["endpoints"].columns)
    assert rows(new, "endpoints", *columns) == rows(trial.access(), "endpoints", *columns)
    assert rows(new, "milestones", "event") == []
    assert api(cast.rival).post("/api/v1/studies/", {**body, "sponsor": "Rival sponsor"}).status_code == 400


def test_a_managing_sponsors_blinded_editor_can_update_milestones(cast):
    Trial(cast.sponsor_editor, cast.cro, "S-1")
    page = TrackerPreview(cast.sponsor_editor, "Study,Vendor,FPI\nS-1,CRO,2024-01-01\n")
    assert page.upload.report["counts"] == {"updated": 1}


@pytest.mark.parametrize(
    ("title", "meaning"),
    [
        ("Date of first patient in (dd/mm/yyyy)", "first_patient_in"),
        ("charter_signed", "charter_signed"),
        ("Charter v2.0 signed", "charter_signed:2.0"),
        ("Draft 2 returned", "charter_returned:0.2"),
        ("Draft 0.3 sent", "charter_sent:0.3"),
        ("DB lock (actual)", "database_lock"),
        ("Draft 1 Comments Received", "charter_returned:0.1"),
        ("Protocol Rec'd", "protocol_received"),
        ("1st Read", "first_read"),
        ("Planned FPI", ""),
        ("Phase 2", ""),
    ],
)
def test_titles(title, meaning):
    assert titles.of_study(title, "sponsor") == meaning
