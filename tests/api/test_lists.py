import csv
import io

import pytest

from apps.api import paging, rows
from apps.jobs.runner import drain
from tests.cast import Trial, api, reads_of


def table(reply):
    assert reply["Content-Type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_writes_between_pages_change_nothing_in_the_list(trial, monkeypatch):
    monkeypatch.setattr(rows, "PAGE_SIZE", 2)
    trial.write("reads", reads_of("size", R1=[1, 2, 3, 4, 5]))
    page = trial.api.get(f"{trial.api_url}reads/").json()
    seen, version = page["results"], page["version"]
    trial.write(
        "reads", reads_of("size", R0=[7, 7, 7], R1=[8, 8, 8]), reads_of("size", R1=[None] * 4 + [5]), reason="x"
    )
    while page["next"]:
        page = trial.api.get(page["next"]).json()
        seen += page["results"]
        assert page["version"] == version
    assert [row["value"] for row in seen] == ["1", "2", "3", "4", "5"]


def test_changed_since_gives_each_changed_key_once_with_withdrawals(trial, monkeypatch):
    monkeypatch.setattr(rows, "PAGE_SIZE", 2)
    version = trial.write("reads", reads_of("size", R1=[1, 2, 3])).applied_version
    trial.write("reads", reads_of("size", R1=[None, 8, None, 4]), reads_of("size", R1=[None, None, 3]), reason="x")
    trial.write("reads", reads_of("size", R1=[None, 9]), reason="x")
    first = trial.api.get(f"{trial.api_url}reads/?changed_since={version}").json()
    changes = first["results"] + trial.api.get(first["next"]).json()["results"]
    found = [(row["subject"], row["value"], row["withdrawn"]) for row in changes]
    assert found == [("002", "9", False), ("003", "3", True), ("004", "4", False)]
    assert trial.api.get(f"{trial.api_url}reads/?changed_since={first['version']}").json()["results"] == []
    as_csv = trial.api.get(f"{trial.api_url}reads/?changed_since={version}&format=csv")
    assert [row["withdrawn"] for row in table(as_csv)] == ["no", "yes", "no"]
    assert as_csv["Study-Version"] == str(first["version"])


@pytest.mark.parametrize("since", ["", "-1", "99", "2026-01-01T00:00:00Z"])
def test_changed_since_takes_only_a_version_that_the_study_has_had(trial, since):
    reply = trial.api.get(f"{trial.api_url}reads/", {"changed_since": since})
    assert (reply.status_code, reply.json()["errors"][0]["column"]) == (400, "changed_since")


def test_listed_rows_post_back_unchanged_and_so_does_their_csv(trial):
    row = {"subject": "007", "visit": "=1+1", "endpoint": "size", "reader": "Ø", "value": -1.5, "accepted": False}
    trial.write("reads", [{**row, "scan_date": "2024-02-03"}])
    listed = trial.api.get(f"{trial.api_url}reads/").json()["results"]
    assert trial.api.post(f"{trial.api_url}reads/", {"rows": listed}).json()["unchanged"] == 1
    file = trial.api.get(f"{trial.api_url}reads/", headers={"Accept": "text/csv"})
    assert table(file)[0]["visit"] == "'=1+1"
    assert trial.upload("reads", file.content)["unchanged"] == 1


def test_every_list_comes_whole_as_csv(cast, trial, monkeypatch):
    monkeypatch.setattr(paging.NewestFirst, "page_size", 1)
    Trial(cast.cro_editor, cast.sponsor, "@SECOND")
    trial.upload("reads", "subject,endpoint,reader,value\n1,size,R1,1\n1,size,R2,2\n")
    drain()
    assert {row["code"] for row in table(trial.api.get("/api/v1/studies/?format=csv"))} == {"TRIAL-1", "'@SECOND"}
    for name, column in {"batches": "version", "imports": "file", "results": "metric", "endpoints": "key"}.items():
        url, listed = f"{trial.api_url}{name}/", []
        as_csv = table(trial.api.get(url, {"format": "csv"}))
        while url:
            page = trial.api.get(url).json()
            url, listed = page["next"], listed + page["results"]
        assert [row[column] for row in as_csv] == [str(row[column]) for row in listed] != []


def test_the_blinded_get_batches_without_reasons_and_no_changes_to_reads(cast, trial):
    trial.write("modalities", [{"modality": "CT"}], reason="Subject 7 progressed", source="Dr Reader")
    trial.write("reads", reads_of("size", R1=[1]))
    sponsor = api(cast.sponsor_admin)
    batches = sponsor.get(f"{trial.api_url}batches/").json()["results"]
    assert {(each["dataset"], each["reason"], each["source"]) for each in batches} == {
        ("modalities", None, None),
        ("endpoints", None, None),
    }
    for query in ("changed_since=0", "format=csv"):
        assert sponsor.get(f"{trial.api_url}reads/?{query}").status_code == 403


@pytest.mark.parametrize(("query", "meant"), [("reads/?subjct=001", "subject"), ("results/?metrics=kappa", "metric")])
def test_a_misspelt_filter_is_refused(trial, query, meant):
    reply = trial.api.get(trial.api_url + query)
    assert reply.status_code == 400
    assert f"no such filter. Use: {meant}," in reply.json()["errors"][0]["message"]


def test_no_misspelt_name_gets_a_defaults_answer(trial: Trial) -> None:
    drain()
    cut = trial.api.post(f"{trial.api_url}cuts/", {"name": "Interim"}).json()["id"]
    paths = [f"{trial.api_url}{name}/" for name in ("reader-tables", "trial-plan", "trail")]
    paths += [f"/api/v1/{name}/" for name in ("studies", "benchmarks", "agreement-planner", "findings")]
    paths += [f"/api/v1/cuts/{cut}/{name}/" for name in ("results", "changes")]
    for path in paths:
        reply = trial.api.get(path, {"expectd": 0.9})
        assert (reply.status_code, reply.json()["errors"][0]["column"]) == (400, "expectd"), path
