import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.api import retries
from apps.imports.models import Upload
from apps.jobs.runner import drain
from tests.cast import SIZE, api, reads_of

FILE = "subject,endpoint,reader,value\n001,size,R1,10\n"


def post(trial, value, key="", client=None, **body):
    body = {"rows": reads_of("size", R1=[value]), "reason": "Sync", **body}
    return (client or trial.api).post(f"{trial.api_url}reads/", body, headers={"Idempotency-Key": key})


def stored(trial):
    return [row["value"] for row in trial.rows("reads")]


def test_a_late_retry_with_a_key_gets_the_first_answer_and_does_nothing(trial):
    first = post(trial, 10, "a").json()
    post(trial, 12, "b")
    assert post(trial, 10, "a").json() == first
    assert (first["added"], stored(trial)) == (1, ["12"])
    assert post(trial, 10, "c").json()["changed"] == 1


def test_a_key_names_one_request_of_one_account(cast, trial):
    post(trial, 10, "a")
    assert post(trial, 11, "a").status_code == 409
    assert post(trial, 11, "a", api(cast.cro_admin)).json()["changed"] == 1


def test_a_refusal_or_a_dry_run_does_not_use_up_a_key(trial):
    assert post(trial, "big", "a").status_code == 400
    assert post(trial, 10, "a", dry_run=True).json()["added"] == 1
    assert stored(trial) == []
    assert post(trial, 10, "a").json()["added"] == 1


@pytest.mark.parametrize("first_changed_nothing", [False, True])
def test_a_late_retry_without_a_key_is_refused(trial, first_changed_nothing):
    if first_changed_nothing:
        trial.write("reads", reads_of("size", R1=[10]))
    post(trial, 10)
    assert post(trial, 10).json()["unchanged"] == 1
    post(trial, 12)
    late = post(trial, 10)
    assert (late.status_code, late.json()["errors"][0]["row"], stored(trial)) == (409, 1, ["12"])
    assert post(trial, 10, reason="It was 10 after all").json()["changed"] == 1


def test_a_late_retry_does_not_restore_a_row_that_someone_else_withdrew(cast, trial):
    post(trial, 10, reason="")
    trial.write("reads", withdraw=reads_of("size", R1=[10]), reason="Wrong subject", user=cast.cro_admin)
    assert (post(trial, 10, reason="").status_code, stored(trial)) == (409, [])


def test_a_row_can_be_withdrawn_and_sent_again_but_a_late_withdrawal_is_refused(trial):
    post(trial, 10, reason="")
    leaving = {"rows": [], "withdraw": reads_of("size", R1=[10])}
    assert post(trial, 10, **leaving).json()["withdrawn"] == 1
    assert post(trial, 10, reason="").json()["added"] == 1
    assert (post(trial, 10, **leaving).status_code, stored(trial)) == (409, ["10"])


def test_an_endpoint_can_be_deleted_and_posted_again(empty_trial):
    url, client = f"{empty_trial.api_url}endpoints/", empty_trial.api
    replies = [client.post(url, SIZE), client.delete(f"{url}size/?reason=Unused"), client.post(url, SIZE)]
    assert [reply.status_code for reply in replies] == [201, 204, 201]


def test_a_repeat_is_still_held_to_its_seen_version(trial):
    seen = trial.access().study.version
    post(trial, 10, seen_version=seen)
    post(trial, 10, rows=[], withdraw=reads_of("size", R1=[10]))
    assert (post(trial, 10, seen_version=seen).status_code, stored(trial)) == (409, [])


def test_seen_version_stops_a_first_copy_that_arrives_late(trial):
    seen = post(trial, 10).json()["version"]
    assert post(trial, 12, "newer", seen_version=seen).status_code == 200
    assert (post(trial, 11, "older", seen_version=seen).status_code, stored(trial)) == (409, ["12"])


def test_a_twin_that_lands_during_planning_is_noticed(trial, monkeypatch):
    def overtaken(write):
        monkeypatch.undo()
        planned = retries.plan(write)
        post(trial, 10, "a")
        post(trial, 12, "b")
        return planned

    monkeypatch.setattr(retries, "plan", overtaken)
    assert (post(trial, 10, "a").json()["added"], stored(trial)) == (1, ["12"])


def test_an_upload_with_a_key_is_taken_once(trial):
    def upload(key):
        body = {"dataset": "reads", "file": SimpleUploadedFile("a.csv", FILE.encode()), "reason": "Sync"}
        reply = trial.api.post(f"{trial.api_url}imports/", body, "multipart", headers={"Idempotency-Key": key})
        drain("imports")
        return reply.json()["id"]

    first = upload("a")
    post(trial, 12)
    assert (upload("a"), Upload.objects.count(), stored(trial)) == (first, 1, ["12"])
    assert (upload("b") != first, stored(trial)) == (True, ["10"])


def test_an_old_file_sent_again_does_not_undo_a_correction(trial):
    trial.upload("reads", FILE, reason="Sync")
    post(trial, 12)
    assert (trial.upload("reads", FILE, reason="Sync")["status"], stored(trial)) == ("rejected", ["12"])
    assert trial.upload("reads", FILE, reason="Back to the first transfer")["changed"] == 1


def test_a_file_can_be_sent_again_after_its_undo(trial):
    batch = trial.upload("reads", FILE)["batch"]
    undone = trial.api.post(f"{trial.api_url}batches/{batch}/undo/", {"reason": "Too early"}).json()
    assert (undone["withdrawn"], undone["kept"]) == (1, 0)
    assert trial.api.get(f"{trial.api_url}batches/{undone['version']}/").json()["undoes"] == batch
    assert trial.upload("reads", FILE)["added"] == 1
