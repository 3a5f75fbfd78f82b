import base64
import errno

import pytest
from rest_framework.test import APIClient

from apps.api import auth, retries
from tests.cast import Trial, api, reads_of


def status_of(reply):
    """The status of a reply that has the one shape of a refusal."""
    assert reply["Content-Type"] == "application/json"
    (errors,) = reply.json().values()
    assert errors
    assert all(list(error) == ["row", "column", "value", "message"] and error["message"] for error in errors)
    return reply.status_code


def test_every_refusal_has_one_shape(cast, trial):
    reads, get, post = f"{trial.api_url}reads/", trial.api.get, trial.api.post
    position = base64.b64encode(b"p=never").decode()
    replies = {
        400: [
            post(reads, {"rows": reads_of("size", R1=["big"])}),
            post(reads, {"rows": [], "dryrun": True}),
            post(reads, {"rows": [1]}),
            post(reads, {"rows": [{}] * 10_001}),
            post(reads, "{", content_type="application/json"),
            post(reads, "[" * 100_000, content_type="application/json"),
            post(reads, {"rows": []}, headers={"Idempotency-Key": "k" * 201}),
            post(f"{trial.api_url}imports/", {"dataset": "reads"}, "multipart"),
            get(f"{reads}?cursor=x&format=csv&changed_since=x"),
            get(f"{reads}?{'a=1&' * 2000}"),
            *(get(f"{trial.api_url}{name}/?cursor={position}") for name in ("reads", "imports", "batches")),
        ],
        401: [APIClient().get(reads), APIClient(headers={"Authorization": "Bearer wrong"}).get("/api/v1/nothing/")],
        403: [api(cast.sponsor_viewer).get(reads, headers={"Accept": "text/csv"})],
        404: [
            get("/api/v1/nothing/"),
            get(f"{trial.api_url}reeds/", headers={"Accept": "text/html"}),
            post(reads.rstrip("/"), {"rows": []}),
            get(f"/api/v1/studies/{10**30}/"),
            get(f"{trial.api_url}batches/{10**30}/"),
        ],
        405: [trial.api.delete(reads)],
        415: [post(reads, "a,b", content_type="text/csv")],
    }
    assert {status: {status_of(reply) for reply in each} for status, each in replies.items()} == {
        status: {status} for status in replies
    }


@pytest.mark.parametrize(("fault", "status"), [(KeyError("subject 007"), 500), (OSError(errno.ENOSPC, "Full"), 503)])
def test_our_own_fault_has_that_shape_too_and_tells_nothing(trial, monkeypatch, fault, status):
    def fail(write):
        raise fault

    monkeypatch.setattr(retries, "plan", fail)
    trial.api.raise_request_exception = False
    reply = trial.api.post(f"{trial.api_url}reads/", {"rows": []})
    assert (status_of(reply), "Retry-After" in reply, "007" in reply.text) == (status, status == 503, False)


def test_the_throttle_says_when_to_come_back_and_holds_only_that_account(cast, trial, monkeypatch):
    monkeypatch.setattr(auth.Throttle, "THROTTLE_RATES", {"user": "2/minute"})
    *allowed, refused = (trial.api.get(trial.api_url) for _ in range(3))
    assert ([reply.status_code for reply in allowed], status_of(refused)) == ([200, 200], 429)
    assert 1 <= int(refused["Retry-After"]) <= 60
    assert api(cast.cro_admin).get(trial.api_url).status_code == 200


def test_a_limited_token_stays_within_its_limits(cast, trial):
    other, body = Trial(cast.cro_editor, cast.sponsor, "OTHER"), {"rows": reads_of("size", R1=[1])}
    one_study, read_only = api(cast.cro_editor, study_id=trial.id), api(cast.cro_editor, read_only=True)
    assert one_study.post(f"{trial.api_url}reads/", body).status_code == 200
    assert [study["id"] for study in one_study.get("/api/v1/studies/").json()["results"]] == [trial.id]
    assert status_of(one_study.get(other.api_url)) == 404
    assert status_of(one_study.post("/api/v1/studies/", {"code": "X", "title": "X", "sponsor": "Sponsor"})) == 403
    assert len(read_only.get(f"{trial.api_url}reads/").json()["results"]) == 1
    for path in ("reads/", "endpoints/", "imports/", "batches/2/undo/"):
        assert status_of(read_only.post(trial.api_url + path, {})) == 403
