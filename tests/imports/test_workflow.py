"""The import page: preview, mapping and confirmation."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from apps.imports import importing
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.records.datasets import DATASETS
from tests.cast import Trial, browser, reads_of
from tests.imports.guide import ImportPreview

HEADER = "subject,endpoint,reader,value\n"
THEIRS = "Pt#,Seen by,Grade\n%s,Ann,1\n%s,Bob,2\n"
MAPPING = {
    "columns": {"subject": "Pt#", "reader": "Seen by", "value": "Grade"},
    "constants": {"endpoint": "response"},
    "codes": {"value:response": {"1": "CR", "2": "PR"}},
}


def values(trial):
    return [row["value"] for row in trial.rows("reads")]


def test_nothing_is_stored_until_the_preview_is_confirmed(trial):
    page = ImportPreview(trial, HEADER + "1,size,R1,10\n1,size,R2,\n1,size,R1,10\n")
    assert "3 rows in the file = 1 added + 0 corrected + 0 unchanged + 2 skipped" in page.text
    assert (values(trial), page.upload.report["skipped_by_cause"]) == ([], {"missing value": 1, "repeated": 1})
    assert "The file was imported" in page.use("confirm").text
    assert values(trial) == ["10"]


def test_a_mapping_is_built_on_the_page_and_serves_the_next_file(trial):
    page = ImportPreview(trial, THEIRS % (1, 1), source="Core lab")
    assert (page.upload.status, "confirm" in page.context["forms"]) == ("rejected", False)
    columns = {"Subject: column": "Pt#", "Reader: column": "Seen by", "Value: column": "Grade"}
    page.use("mapping", {**columns, "Endpoint: one value": "response"})
    page.use("mapping", {"“1” means": "CR", "“2” means": "PR"}).use("confirm")
    assert values(trial) == ["CR", "PR"]

    following = ImportPreview(trial, THEIRS % (2, 2))
    assert "Every row's endpoint is “response”" in following.text
    assert following.use("confirm").upload.counts["added"] == 2
    assert trial.upload("reads", THEIRS % (3, 3), source="core lab")["added"] == 2
    assert trial.upload("reads", THEIRS % (4, 4), mapping_of=page.upload.pk)["added"] == 2
    # Nobody previews an API upload, so it gets no mapping that it didn't ask for.
    assert trial.upload("reads", THEIRS % (5, 5))["status"] == "rejected"
    assert trial.upload("reads", THEIRS % (5, 5), source="Core lab", mapping="{}")["status"] == "rejected"


def test_an_ambiguous_date_is_asked_about(trial):
    page = ImportPreview(trial, "event,date\nfirst_read,03/02/2024\n", "milestones")
    page.use("mapping", {"03/02/2024": "mdy"}).use("confirm")
    assert str(trial.rows("milestones")[0]["date"]) == "2024-03-02"


def test_missing_endpoints_are_created_from_the_preview(empty_trial):
    page = ImportPreview(empty_trial, HEADER + "1,best,R1,PR\n1,best,R2,SD\n1,sum,R1,12.5\n")
    assert [found["key"] for found in page.upload.understood["missing_endpoints"]] == ["best", "sum"]
    assert "Download the errors" not in page.text
    page.use("endpoints", kind0="recist-1.1", kind1="continuous").use("confirm")
    assert values(empty_trial) == ["PR", "SD", "12.5"]


def test_the_preview_shows_corrections_and_withdrawals_and_needs_a_reason(trial):
    trial.write("reads", reads_of("size", R1=[10, 77]), source="Core lab")
    page = ImportPreview(trial, HEADER + "001,size,R1,11\n", source="Core lab", replace="on")
    assert "<del>10</del> → <mark>11</mark>" in page.text
    assert "<td>77</td>" in page.text.partition("To be withdrawn")[2]
    assert (page.use("confirm").upload.is_applied, values(trial)) == (False, ["10", "77"])
    assert (page.use("confirm", reason="Monthly").upload.is_applied, values(trial)) == (True, ["11"])


def test_labels_that_match_none_stored_are_pointed_out(trial):
    trial.write("reads", reads_of("size", R1=[10, 12]))
    page = ImportPreview(trial, HEADER + "1,size,r1,10\n2,size,R2,12\n")
    assert [(new["column"], new["first"]) for new in page.upload.preview["new"]] == [
        ("subject", ["1", "2"]),
        ("reader", ["R2"]),
    ]
    assert "The file has 1, 2; the study has 001, 002" in page.text
    assert "No reader in this file" not in page.text


def test_a_confirmation_asks_again_only_if_the_outcome_has_changed(trial):
    trial.write("reads", reads_of("size", R1=[10]))
    page = ImportPreview(trial, HEADER + "001,size,R1,11\n")
    trial.write("reads", reads_of("size", R1=[12]), reason="Re-measured")
    page.use("confirm", reason="Monthly")
    assert "The study changed after your preview" in page.text
    assert ("<del>12</del>" in page.text, values(trial)) == (True, ["12"])
    trial.write("reads", reads_of("size", R2=[5]))
    assert (page.use("confirm", reason="Monthly").upload.is_applied, values(trial)) == (True, ["11", "5"])


def test_it_also_asks_again_if_the_study_moves_while_the_worker_plans(trial):
    trial.write("reads", reads_of("size", R1=[10, 12]), source="Core lab")
    page = ImportPreview(trial, HEADER + "001,size,R1,10\n", source="Core lab", replace="on")
    trial.browser.post(page.url, {"action": "confirm", "round": 0, "reason": "Monthly"})
    publish = importing.prepare(Job.objects.get(kind="import"))
    trial.write("reads", reads_of("size", R2=[5]), source="Core lab")
    publish()
    page.upload.refresh_from_db()
    assert (page.upload.is_applied, page.upload.counts["withdrawn"], len(values(trial))) == (False, 2, 3)


def test_a_form_from_an_earlier_preview_does_nothing(trial):
    page = ImportPreview(trial, HEADER + "1,size,R1,10\n")
    page.use("mapping", {"Visit: one value": "Week 8"})
    reply = trial.browser.post(page.url, {"action": "confirm", "round": 0}, follow=True)
    drain()
    assert ("has changed since you opened it" in reply.text, values(trial)) == (True, [])


def test_bad_rows_are_left_out_only_with_a_tick(trial):
    page = ImportPreview(trial, HEADER + "1,size,R1,10\n2,size,R1,=big\n")
    assert "3,value,'=big," in trial.browser.get(f"{page.url}errors.csv").text
    assert not page.use("confirm").upload.is_applied
    assert (page.use("confirm", skip_invalid="on").upload.is_applied, values(trial)) == (True, ["10"])


def test_only_the_uploader_confirms_and_only_while_they_may_write(cast, trial):
    page = ImportPreview(trial, HEADER + "1,size,R1,10\n")
    confirmation = {"action": "confirm", "round": 0}
    assert browser(cast.cro_admin).post(page.url, confirmation).status_code == 403
    trial.browser.post(page.url, confirmation)
    type(cast.cro_editor).objects.filter(pk=cast.cro_editor.pk).update(role="viewer")
    page.reload()
    assert (page.upload.status, values(trial)) == ("rejected", [])


def test_a_blinded_editor_gets_no_saved_mapping_and_no_dataset_with_subjects(cast):
    trial = Trial(cast.sponsor_admin, cast.cro)
    mapping = json.dumps({"constants": {"note": "Another's words"}})
    theirs = trial.upload("milestones", "event,date\nfirst_read,2024-01-01\n", mapping=mapping)
    blinded = browser(cast.sponsor_editor)
    page = ImportPreview(trial, "event,date\ndatabase_lock,2024-06-01\n", "milestones", blinded)
    assert (page.upload.mapping, blinded.get(f"{trial.url}imports/{theirs['id']}/").status_code) == ({}, 404)
    assert page.use("mapping", dataset="reads").upload.dataset == "milestones"


def test_every_blank_template_has_the_datasets_columns(trial):
    for name, dataset in DATASETS.items():
        text = trial.browser.get(f"{trial.url}imports/templates/{name}.csv").content.decode("utf-8-sig")
        assert text.strip().split(",") == list(dataset.columns)


def test_the_command_takes_the_same_options(trial, tmp_path):
    def run(content, *options):
        (file := tmp_path / "transfer.csv").write_text(content)
        out = StringIO()
        call_command(
            "import_file", trial.id, "reads", file, "--user", trial.editor.email, *options, stdout=out, stderr=out
        )
        return out.getvalue()

    monthly = ("--source", "Core lab", "--replace", "--reason", "Monthly")
    assert "2 added" in run(THEIRS % (1, 1), *monthly, "--mapping", json.dumps(MAPPING))
    assert "1 added, 0 changed, 1 unchanged, 1 withdrawn" in run(THEIRS % (1, 2), *monthly, "--dry-run")
    assert "skipped, invalid: 1" in run(HEADER + "9,size,R1,big\n9,size,R2,4\n", "--skip-invalid")
    assert values(trial) == ["CR", "PR", "4"]
    with pytest.raises(CommandError, match="valid JSON"):
        run(HEADER, "--mapping", "{")


def test_a_file_that_was_never_stored_is_hidden_from_the_other_party(cast, trial):
    type(trial.access().study).objects.update(is_open=True)
    page, sponsor = ImportPreview(trial, HEADER + "1,size,R1,10\n"), browser(cast.sponsor_admin)
    assert (sponsor.get(page.url).status_code, browser(cast.cro_viewer).get(page.url).status_code) == (404, 200)
    assert sponsor.get(page.use("confirm").url).status_code == 200


def odm(kind, **items):
    data = "".join(f'<ItemData ItemOID="{name}" Value="{value}"/>' for name, value in items.items())
    return (
        '<ODM xmlns="http://www.cdisc.org/ns/odm/v1.3" FileType="Transactional" ODMVersion="1.3">'
        '<ClinicalData StudyOID="S1"><SubjectData SubjectKey="001"><StudyEventData StudyEventOID="W8">'
        f'<FormData FormOID="F"><ItemGroupData ItemGroupOID="G" TransactionType="{kind}">{data}</ItemGroupData>'
        "</FormData></StudyEventData></SubjectData></ClinicalData></ODM>"
    )


def test_a_late_copy_of_a_feed_does_not_restore_what_a_newer_one_removed(trial):
    insert = odm("Insert", endpoint="size", reader="R1", value=10)
    reports = [trial.upload("reads", feed, "feed.xml", reason="Feed") for feed in (insert, odm("Remove"), insert)]
    assert ([report["status"] for report in reports], values(trial)) == (["done", "done", "rejected"], [])


def test_a_feed_builds_on_earlier_feeds_but_not_on_one_that_was_undone(trial):
    def feed(kind, **items):
        report = trial.upload("reads", odm(kind, **items), "feed.xml", reason="Feed")
        assert report["status"] == "done", report["errors"]
        return report

    feed("Insert", endpoint="size", reader="R1", value=10)
    wrong = feed("Update", reader="R2")
    assert (wrong["added"], wrong["withdrawn"], wrong["removals"], wrong["rows"]) == (1, 1, 1, 2)
    trial.api.post(f"{trial.api_url}batches/{wrong['batch']}/undo/", {"reason": "Sent in error"})
    assert feed("Update", value=11)["changed"] == 1
    assert [(row["reader"], row["value"]) for row in trial.rows("reads")] == [("R1", "11")]


def test_an_undone_imports_mapping_is_not_used_again(trial):
    batch = trial.upload("reads", THEIRS % (1, 1), source="Core lab", mapping=json.dumps(MAPPING))["batch"]
    trial.api.post(f"{trial.api_url}batches/{batch}/undo/", {"reason": "The codes were wrong"})
    assert trial.upload("reads", THEIRS % (1, 1), source="Core lab")["status"] == "rejected"


def test_what_a_file_held_beyond_its_rows_stays_with_its_sender(cast, trial):
    type(trial.access().study).objects.update(is_open=True)
    report = trial.upload("reads", "subject,endpoint,reader,value,billing\n1,size,R1,10,Not for the sponsor\n")
    sponsor, url = browser(cast.sponsor_admin), f"{trial.url}data/batches/{report['batch']}/file/"
    assert (sponsor.get(url).status_code, browser(cast.cro_viewer).get(url).status_code) == (403, 200)
    assert [url in client.get(f"{trial.url}data/").text for client in (sponsor, trial.browser)] == [False, True]
    assert "Not for the sponsor" not in json.dumps(report) + sponsor.get(f"{trial.url}imports/{report['id']}/").text


def test_a_first_sdtm_transfer_asks_for_its_endpoints_and_shows_no_error(empty_trial):
    page = ImportPreview(
        empty_trial, "DOMAIN,USUBJID,RSTESTCD,RSCAT,RSSTRESC,VISIT\nRS,1,OVRLRESP,RECIST 1.1,PR,Week 6\n"
    )
    assert "Say what the readers assessed" in page.text
    assert "1 error" not in page.text
    assert page.use("endpoints").use("confirm").upload.counts["added"] == 1


def test_errors_point_to_the_columns_that_were_not_used(trial):
    page = ImportPreview(trial, "subject,endpoint,reader,value,go\n1,size,R1,10,1\n1,size,R1,11,2\n")
    assert "columns that were not used: go." in page.text
