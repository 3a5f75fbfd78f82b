from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from apps.findings import actions, digest, reading
from apps.findings.models import Flag, Subscription
from apps.jobs.runner import drain
from apps.studies import grants
from apps.studies.access import open_studies
from tests.access.test_people import service_client
from tests.cast import Trial, api, browser, person, reads_of


def amend(trial, *references, modality="CT", **options):
    rows = [{"modality": modality, "reference": r, "date": "2024-06-01", "technical": "yes"} for r in references]
    trial.write("amendments", rows, **options)
    drain()


def flag(trial, metric="technical_amendments", user=None):
    return reading.flags_in(trial.access(user)).get(finding__metric=metric)


def act(trial, metric="technical_amendments", user=None, **changes):
    actions.act(access=trial.access(user), finding_id=flag(trial, metric).finding_id, **changes)


@pytest.fixture
def amended(trial):
    trial.write("modalities", [{"modality": "CT"}, {"modality": "MRI"}])
    amend(trial, "1.1")
    return trial


@pytest.fixture
def discordant(trial):
    """Two readers who never agree."""
    reads = reads_of("response", **{"Ada Okoye": ["PR", "SD", "PD"] * 6, "Bo": ["SD", "PD", "PR"] * 6})
    trial.write("reads", reads)
    drain()
    return trial


def test_a_flag_becomes_a_finding_that_outlives_its_run(amended, cast):
    first = flag(amended)
    assert (first.level, first.status) == ("amber", "open")
    act(amended, status="acknowledged", owner=cast.cro_admin, cause="method", note="Asked the physicist")
    amended.write("modalities", [{"modality": "PET"}])
    drain()
    again = flag(amended)
    assert (again.finding_id, again.status, again.raised_at) == (first.finding_id, "acknowledged", first.raised_at)
    assert (again.finding.owner, again.finding.cause) == (cast.cro_admin, "method")
    assert flag(amended, user=cast.sponsor_viewer).status == "acknowledged"


def test_closing_needs_a_cause_and_a_refusal_changes_nothing(amended, cast):
    with pytest.raises(ValidationError, match="needs a cause"):
        act(amended, status="closed", owner=cast.cro_admin)
    assert (flag(amended).status, flag(amended).finding.owner) == ("open", None)


@pytest.mark.parametrize(
    ("status", "references", "modality", "expected"),
    [
        ("acknowledged", ["1.2"], "CT", "acknowledged"),
        ("closed", ["1.2"], "CT", "open"),
        ("acknowledged", ["1.2", "1.3"], "CT", "open"),
        ("acknowledged", ["1.1"], "MRI", "open"),
    ],
)
def test_it_opens_again_when_it_worsens_or_spreads(amended, status, references, modality, expected):
    act(amended, status=status, cause="method")
    amend(amended, *references, modality=modality)
    assert flag(amended).status == expected


def test_it_clears_and_comes_back(amended):
    act(amended, status="closed", cause="method")
    for target in (5, 0):
        amended.write("targets", [{"metric": "technical_amendments", "target": target}], reason="Agreed")
        drain()
    summaries = [step.summary.split(":")[0] for step in reading.steps_in(amended.access())]
    assert summaries == ["Flagged", "Closed. Cause", "No longer flagged.", "Flagged again"]
    assert flag(amended).status == "open"


def test_editors_on_both_sides_act_and_viewers_do_not(amended, cast):
    act(amended, user=cast.sponsor_editor, status="acknowledged", owner=cast.sponsor_editor)
    assert flag(amended).finding.owner == cast.sponsor_editor
    with pytest.raises(PermissionDenied):
        act(amended, user=cast.cro_viewer, status="open")
    for outsider in (cast.rival, cast.cro_viewer):
        with pytest.raises(ValidationError, match="owner must"):
            act(amended, owner=outsider)


def test_a_finding_on_figures_that_the_blinded_do_not_get_is_hidden_from_them(trial, cast):
    visits = [{"visit": f"Week {week}"} for week in range(4)]
    reads = reads_of("response", R1=["PR", "SD", "PD"], R2=["SD", "PD", "PR"])
    trial.write("reads", [read | visit for read in reads for visit in visits])
    drain()
    url = flag(trial, "kappa").finding.get_absolute_url()
    assert not reading.flags_across(cast.sponsor_admin).exists()
    assert not reading.steps_in(trial.access(cast.sponsor_admin)).exists()
    assert browser(cast.sponsor_admin).get(url).status_code == 404


def test_a_blinded_editor_does_not_close_flags_that_they_cannot_see(discordant, cast):
    few = reads_of("response", Cy=["PR", "SD", "PD"], Di=["SD", "PD", "PR"])
    discordant.write("reads", [read | {"visit": f"Week {week}"} for read in few for week in range(8)])
    drain()
    act(discordant, "kappa", user=cast.sponsor_editor, status="closed", cause="reader")
    assert [flag(discordant, "kappa", user).status for user in (cast.sponsor_editor, cast.cro_editor)] == [
        "closed",
        "open",
    ]
    assert "More is flagged" in reading.steps_in(discordant.access()).last().summary
    assert "More is flagged" not in reading.steps_in(discordant.access(cast.sponsor_editor)).last().summary


def test_an_unblinded_note_reaches_the_blinded_only_if_shared(discordant, cast):
    act(discordant, "kappa", status="acknowledged", note="Ada Okoye overcalls")
    act(discordant, "kappa", note="Retraining is booked", share_note=True)
    act(discordant, "kappa", user=cast.sponsor_editor, note="Is it Ada Okoye?")
    steps = reading.steps_in(discordant.access(cast.sponsor_viewer)).exclude(actor=None)
    assert [(s.summary, s.note) for s in steps] == [
        ("Acknowledged.", ""),
        ("", "Retraining is booked"),
        ("", "Is it Ada Okoye?"),
    ]
    assert reading.steps_in(discordant.access()).exclude(actor=None).count() == 3


@pytest.mark.parametrize("note", ["ada  OKOYE overcalls", "Bo's reads", "See subject 007.", "Cases 900/012"])
def test_a_shared_note_may_not_name_a_reader_or_a_subject(discordant, note):
    with pytest.raises(ValidationError, match="it names the"):
        act(discordant, "kappa", note=note, share_note=True)
    act(discordant, "kappa", note="Both readers saw 18 boards", share_note=True)


def test_the_portfolio_wide_query_blinds_as_the_door_does(amended, cast):
    hosted, opened = Trial(cast.sponsor_editor, cast.cro, "HOSTED"), Trial(cast.cro_editor, cast.sponsor, "OPEN")
    for other in (hosted, opened):
        other.write("modalities", [{"modality": "CT"}])
        amend(other, "1.1")
    grants.set_open(access=opened.access(cast.cro_admin), is_open=True, reason="Finished")
    grants.set_unblinded(
        access=amended.access(cast.cro_admin), person=cast.sponsor_editor, unblinded=True, reason="DMC"
    )
    unlisted = person(cast.cro, "editor", "unlisted", all_studies=False)
    for user in (cast.cro_editor, cast.sponsor_editor, cast.sponsor_viewer, cast.rival, cast.site_admin, unlisted):
        expected = {(access.study.pk, not access.unblinded) for access in open_studies(user)}
        assert set(reading.flags_across(user).values_list("study", "blinded")) == expected


def test_a_blinded_admin_gets_blinded_findings_through_an_unblinded_service_account(amended, cast):
    account, client = service_client(cast.sponsor_admin)
    grants.set_unblinded(access=amended.access(cast.cro_admin), person=account, unblinded=True, reason="Feed")
    Flag.objects.filter(blinded=False).update(sentence="For the unblinded")
    [found] = client.get("/api/v1/findings/").json()["results"]
    assert found["sentence"].startswith("Technical amendments")


def test_a_page_left_open_does_not_undo_a_colleagues_work(amended, cast):
    url = flag(amended).finding.get_absolute_url()
    act(amended, owner=cast.cro_admin, cause="site")
    stale = {"owner": "", "initial-owner": "", "cause": "", "initial-cause": "", "note": "<b>Done</b>"}
    page = amended.browser.post(url, {**stale, "status": "closed"}, follow=True)
    assert (flag(amended).status, flag(amended).finding.owner) == ("closed", cast.cro_admin)
    assert "&lt;b&gt;Done" in page.text


def test_ticked_findings_are_acknowledged_together(discordant, cast):
    ids = [*reading.flags_in(discordant.access()).values_list("finding", flat=True), "x"]
    assert browser(cast.cro_viewer).post("/findings/", {"finding": ids}).status_code == 403
    browser(cast.rival).post("/findings/", {"finding": ids})
    assert set(Flag.objects.values_list("status", flat=True)) == {"open"}
    discordant.browser.post("/findings/", {"finding": ids})
    assert set(Flag.objects.values_list("status", flat=True)) == {"acknowledged"}


def test_findings_over_the_api(amended, cast):
    client = api(cast.sponsor_editor)
    [listed] = client.get(f"/api/v1/findings/?study={amended.id}&status=open").json()["results"]
    assert client.get("/api/v1/findings/?study=x").json()["results"] == []
    url = f"/api/v1/findings/{listed['id']}/"
    done = client.patch(url, {"status": "closed", "cause": "method", "owner": cast.sponsor_admin.email, "note": "OK"})
    assert (done.json()["status"], done.json()["history"][-1]["note"]) == ("closed", "OK")
    assert client.patch(url, {"owner": cast.rival.email}).json()["errors"][0]["column"] == "owner"
    assert api(cast.sponsor_editor, read_only=True).patch(url, {"status": "open"}).status_code == 403
    assert api(cast.rival).patch(url, {"status": "open"}).status_code == 404


def test_the_digest_goes_once_a_week_to_those_who_asked_in_blinded_words(discordant, cast, mailoutbox):
    act(discordant, "kappa", owner=cast.cro_editor, note="A private note")
    assert "Okoye" in flag(discordant, "kappa").sentence + str(discordant.figures())
    for user in (cast.cro_editor, cast.cro_admin):
        browser(user).post("/findings/digest/", {"digest": "on"})
    browser(cast.cro_admin).post("/findings/digest/", {"digest": "off"})
    for weeks_since in (0, 1, 0):
        if weeks_since:
            Subscription.objects.update(covered_until=timezone.now() - timedelta(weeks=1))
        digest.sweep()
        digest.sweep()
        drain()
    [mail] = mailoutbox
    assert mail.to == [cast.cro_editor.email]
    assert flag(discordant, "kappa", cast.sponsor_viewer).sentence in mail.body
    assert "Owned by you: 1" in mail.body
    assert not any(secret in mail.body for secret in ("Okoye", "private"))
    assert "TRIAL-1" not in mail.subject
