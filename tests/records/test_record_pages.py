"""The forms and history that every dataset gets."""

import csv

from apps.reads.models import Read
from tests.cast import reads_of

READ = {"subject": "007", "endpoint": "response", "reader": "R1", "role": "primary", "occasion": "1", "value": "PR"}


def page_of(trial):
    return f"{trial.url}data/reads/{Read.objects.latest('batch').pk}/"


def test_a_record_is_added_corrected_and_withdrawn_and_shows_its_history(trial):
    assert trial.browser.post(f"{trial.url}data/reads/add/", READ).status_code == 302
    trial.browser.post(page_of(trial), {"value": "SD", "reason": "Typing error"})
    assert [row["value"] for row in trial.rows("reads")] == ["SD"]
    trial.browser.post(page_of(trial), {"withdraw": "", "withdrawal-reason": "Wrong study"})
    assert trial.rows("reads") == []
    history = trial.browser.get(page_of(trial)).text
    assert history.index("Wrong study") < history.index("Typing error") < history.index("<td>Added")


def test_errors_appear_beside_their_fields(trial):
    form = trial.browser.post(f"{trial.url}data/reads/add/", {**READ, "value": "XX", "scan_date": "soon"}).context[
        "form"
    ]
    assert set(form.errors) == {"value", "scan_date"}


def test_adding_over_a_stored_record_asks_for_a_reason(trial):
    trial.write("reads", [READ])
    reply = trial.browser.post(f"{trial.url}data/reads/add/", {**READ, "value": "PD"})
    assert 'type="text" name="reason"' in reply.text
    assert [row["value"] for row in trial.rows("reads")] == ["PR"]


def test_a_correction_of_a_record_that_has_changed_meanwhile_is_not_saved(trial):
    trial.write("reads", [READ])
    opened = page_of(trial)
    trial.write("reads", [{**READ, "value": "SD"}], reason="A colleague")
    assert "meanwhile" in trial.browser.post(opened, {"value": "PD", "reason": "Mine"}, follow=True).text
    assert [row["value"] for row in trial.rows("reads")] == ["SD"]


def test_users_text_stays_text_in_pages_and_spreadsheets(trial):
    trial.write("reads", [{**READ, "subject": "=cmd|<script>", "endpoint": "size", "value": "-1.5"}])
    assert "=cmd|&lt;script&gt;" in trial.browser.get(f"{trial.url}data/reads/").text
    exported = trial.browser.get(f"{trial.url}data/reads.csv").getvalue().decode()
    assert "\n'=cmd|<script>," in exported
    assert ",-1.5," in exported


def test_a_form_never_redirects_to_another_site(trial):
    assert trial.browser.post(f"{trial.url}data/reads/add/?next=//example.org/", READ).url.startswith(trial.url)


def test_a_column_named_reason_is_not_the_reason_for_the_change(trial):
    trial.write("reads", reads_of("response", R1=["PR"], R2=["PD"]))
    row = {"subject": "001", "endpoint": "response", "adjudicator": "A1", "reason": "New lesion"}
    trial.browser.post(f"{trial.url}data/adjudications/add/", row)
    trial.browser.post(f"{trial.url}data/adjudications/add/", {**row, "adjudicator": "A2", "change_reason": "Typo"})
    assert [(each["adjudicator"], each["reason"]) for each in trial.rows("adjudications")] == [("A2", "New lesion")]


def test_adding_a_stored_row_again_keeps_what_the_form_left_empty(trial):
    trial.write("milestones", [{"event": "first_read", "date": "2024-01-01", "note": "By the core lab"}])
    form = {"event": "first_read", "date": "2024-01-02", "reason": "Wrong day"}
    trial.browser.post(f"{trial.url}data/milestones/add/", form)
    assert [(row["date"].day, row["note"]) for row in trial.rows("milestones")] == [(2, "By the core lab")]


def test_a_long_export_has_each_current_row_once_in_key_order(trial):
    rows = reads_of("size", R1=range(1, 4501))
    trial.write("reads", rows)
    trial.write("reads", [rows[1] | {"value": 0.5}, rows[-1] | {"reader": "=R2"}], [rows[2]], reason="Checked")
    exported = list(csv.DictReader(trial.browser.get(f"{trial.url}data/reads.csv").text.lstrip("\ufeff").splitlines()))
    expected = {(f"{at:03}", "R1", str(at)) for at in (1, *range(4, 4501))} | {
        ("002", "R1", "0.5"),
        ("4500", "'=R2", "4500"),
    }
    assert [(row["subject"], row["reader"], row["value"]) for row in exported] == sorted(expected)
