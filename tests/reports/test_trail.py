from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, models, transaction

from apps.jobs.runner import drain
from apps.records.datasets import DATASETS
from apps.reports import cuts, hashing, protection, seals, verification
from apps.reports.models import Cut, Seal
from tests.cast import Trial, api, browser


@pytest.fixture
def sealed(corrected, cut):
    corrected.upload("modalities", "modality\nCT\n")
    cuts.sign(access=corrected.access(), cut=cut, meaning="approved")
    seals.sweep()
    drain()
    return corrected


def execute(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def test_the_database_refuses_to_update_or_delete_the_trail(sealed):
    connection.check_constraints()  # PostgreSQL truncates no table that has checks pending
    tables = (
        "reads_read charters_milestone records_batch records_term records_sourcefile accounts_auditevent findings_step "
        "reports_cut reports_signature reports_seal metrics_resultrow metrics_detailrow"
    )
    statements = ["UPDATE metrics_run SET is_pinned = FALSE", "DELETE FROM metrics_run"]
    for table in tables.split():
        statements += [f"UPDATE {table} SET id = id", f"DELETE FROM {table}"]
        statements += [f"TRUNCATE {table} CASCADE"] * (connection.vendor == "postgresql")
    for statement in statements:
        with pytest.raises(DatabaseError, match="append-only"):
            execute(statement)


def test_verify_passes_an_intact_trail_and_its_anchor(sealed):
    call_command("verify", stdout=(printed := StringIO()))
    assert "not checked: 0." in printed.getvalue()
    anchor = printed.getvalue().split()[-1]
    sealed.write("modalities", [{"modality": "MRI"}])
    seals.sweep()
    drain()
    assert list(verification.faults(anchor)) == []
    with protection.lifted():
        Seal.objects.all().delete()
    execute("INSERT INTO accounts_auditevent (at, action, summary) VALUES ('2020-01-01 00:00:00', 'forged', '')")
    seals.sweep()
    drain()
    with pytest.raises(CommandError, match="anchor is not in the chain"):
        call_command("verify", anchor=anchor)


def test_verify_finds_each_kind_of_tampering(sealed):
    connection.check_constraints()
    copy = "INSERT INTO acquisition_modality (study_id, batch, withdrawn, modality) SELECT study_id, {}, withdrawn, 'PET' FROM acquisition_modality"  # noqa: E501
    tampering = {
        "UPDATE reads_read SET value = 'CR' WHERE subject = '001'": "reads) or one of its rows was changed",
        "DELETE FROM reads_read WHERE subject = '002'": "Cut “Interim” of TRIAL-1 no longer matches",
        copy.format("batch"): "modalities) or one of its rows was changed",
        copy.format("0"): "Rows of modalities that belong to no batch: 1",
        "UPDATE records_batch SET reason = 'Nothing to see'": "milestones) or one of its rows was changed",
        "UPDATE records_term SET text = 'Somebody' WHERE text = 'Okoye'": "Cut “Interim” of TRIAL-1 no longer matches",
        "UPDATE records_sourcefile SET content = substr(content, 2)": "no longer matches its hash",
        "DELETE FROM accounts_auditevent WHERE action = 'cut.signed'": "was deleted",
        "UPDATE findings_step SET note = 'Later'": "Step",
        "UPDATE reports_signature SET meaning = 'reviewed'": "Signature",
        "UPDATE metrics_resultrow SET flag = ''": "Cut “Interim” of TRIAL-1 no longer matches",
        "DELETE FROM reports_seal WHERE kind = 'records.term'": "The chain is broken",
        "UPDATE studies_study SET version = 2": "not its newest batch",
    }
    protection.remove()
    assert all("trigger" in fault for fault in verification.faults())
    for statement, expected in tampering.items():
        with transaction.atomic():
            execute(statement)
            assert expected in " ".join(verification.faults()), statement
            transaction.set_rollback(True)


def test_a_column_that_an_upgrade_adds_changes_no_digest():
    old, new = models.CharField(name="old"), models.FloatField(name="new", null=True)
    digests = [hashing._table([old, new], [("a", value)]) for value in (None, 0.0, -0.0)]
    assert hashing._table([old], [("a",)]) == digests[0] != digests[1] == digests[2]


@pytest.mark.django_db(transaction=True)
def test_migrate_and_flush_leave_the_triggers_in_place(trial):
    protection.make_way(plan=["a migration"])
    assert len(protection.missing()) >= 2 * len(DATASETS)
    call_command("migrate", verbosity=0)
    assert protection.missing() == []
    call_command("flush", interactive=False, verbosity=0)
    assert (protection.missing(), DATASETS["endpoints"].model.objects.count()) == ([], 0)


def test_the_trail_lists_data_findings_and_events_newest_first(sealed, cast):
    entries = sealed.api.get(f"{sealed.api_url}trail/").json()["results"]
    assert {entry["kind"] for entry in entries} == {"data", "finding", "event"}
    assert entries[0]["what"].startswith("Signed the data cut")
    assert entries[-1]["what"].startswith("Created study")
    assert "Okoye was right" in sealed.browser.get(f"{sealed.url}reports/trail.csv").text
    assert "Okoye was right" in sealed.browser.get(f"{sealed.url}reports/trail/?kind=data").text
    blinded = api(cast.sponsor_admin).get(f"{sealed.api_url}trail/?kind=data").json()["results"]
    assert {(entry["why"], entry["file"], entry["file_sha256"]) for entry in blinded} == {("", "", "")}
    assert "Reads:" not in browser(cast.sponsor_admin).get(f"{sealed.url}reports/trail/").text


def test_a_cuts_csv_from_the_api_is_in_its_studys_trail(filled: Trial, cut: Cut) -> None:
    path = f"/api/v1/cuts/{cut.pk}/results/"
    assert filled.api.get(f"{path}?format=csv")["Content-Disposition"].startswith("attachment")
    assert f"Downloaded {path}" in filled.api.get(f"{filled.api_url}trail/").text
