import dataclasses
from datetime import date

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from apps.accounts.models import AuditEvent
from apps.jobs.runner import drain
from apps.metrics import presenter
from apps.metrics.declarations import ANALYSES
from apps.metrics.figures import first
from apps.metrics.models import ResultRow
from apps.reports import changes, cuts, hashing, protection, recomputing
from apps.reports.models import Cut, Signature
from tests.access.markers import fill_all
from tests.cast import api, browser, reads_of

PASSWORD = "a long enough phrase"


def recomputed(trial, cut):
    asked = recomputing.request(access=trial.access(), cut=cut)
    drain()
    asked.refresh_from_db()
    return asked


def test_a_cut_gives_its_old_numbers_and_rows_after_a_correction(corrected, cut):
    frozen = presenter.figures(corrected.access(), runs=cut.runs)
    # Agreement was 8 of 12 and is 9 of 12; chance gives a third both times.
    assert first(frozen, "kappa").value == pytest.approx(0.5)
    assert corrected.figure("kappa").value == pytest.approx(0.625)
    assert (first(frozen, "charter_weeks").value, corrected.figure("charter_weeks").value) == (66 / 7, 10)
    assert "9.4 weeks" in corrected.browser.get(cut.get_absolute_url()).text
    assert "2008-06-30" in corrected.browser.get(f"{cut.get_absolute_url()}data/milestones.csv").text
    assert hashing.of_cut(Cut.objects.get()) == cut.sha256


def test_a_cut_shows_the_charts_of_one_topic_at_a_time(corrected, cut):
    charter, readers = (corrected.browser.get(f"{cut.get_absolute_url()}?topic={key}").text for key in ("", "readers"))
    assert ("30 Jun 2008" in charter, "4 Jul 2008" in charter, "response: " in charter) == (True, False, False)
    assert "response: " in readers
    assert [key for key in ("charter", "exams", "reproducibility") if f"?topic={key}" in readers] == ["charter"]


def test_every_analysis_recomputes_the_same_after_new_readers_and_targets(empty_trial, monkeypatch):
    fill_all(empty_trial)
    empty_trial.write("reads", reads_of("response", Aardvark=["PD"] * 12, Zed=["SD"] * 12))
    monkeypatch.setattr(timezone, "localdate", lambda *_: date(2040, 1, 1))
    asked = recomputed(empty_trial, Cut.objects.get())
    assert (asked.outcome, asked.differing) == ("same", [])


def test_an_open_clock_stays_at_the_day_of_the_cut(empty_trial, monkeypatch):
    monkeypatch.setattr(timezone, "localdate", lambda *_: date(2008, 5, 2))
    empty_trial.write("milestones", [{"event": "charter_start_agreed", "date": "2008-04-25"}])
    drain()
    cut = cuts.take(access=empty_trial.access(), name="Early")
    monkeypatch.setattr(timezone, "localdate", lambda *_: date(2008, 6, 2))
    assert recomputed(empty_trial, cut).outcome == "same"


def test_recomputing_tells_other_code_from_altered_content(filled, cut, monkeypatch):
    def doubled(snapshot, today, compute=ANALYSES["charter"].compute):
        output = compute(snapshot, today)
        first(output.results, "charter_weeks").value *= 2
        return output

    monkeypatch.setitem(ANALYSES, "charter", dataclasses.replace(ANALYSES["charter"], compute=doubled))
    asked = recomputed(filled, cut)
    assert (asked.outcome, asked.differing, asked.upgraded) == ("different", [ANALYSES["charter"].title], True)
    with protection.lifted():
        ResultRow.objects.filter(metric="kappa").update(value=0.9)
    assert recomputed(filled, cut).outcome == "altered"
    with pytest.raises(ValidationError, match="no longer matches"):
        cuts.sign(access=filled.access(), cut=cut, meaning="approved")


def test_changes_name_the_batches_that_caused_them(corrected, cut):
    corrected.write("modalities", [{"modality": "CT"}])
    drain()
    later = cuts.take(access=corrected.access(), name="Final")
    found = {c.analysis.key: c for c in changes.between(corrected.access(), cut, later)}
    assert [batch.reason for batch in found["charter"].batches] == ["Wrong page of the scan"]
    assert [batch.reason for batch in found["readers"].batches] == ["Okoye was right"]
    weeks = found["charter"].differences[0]
    assert (weeks.before.value, weeks.after.value) == (66 / 7, 10)
    assert changes.between(corrected.access(), later, None) == []
    page = corrected.browser.get(f"{later.get_absolute_url()}changes/?to={cut.pk}")
    assert (page.context["earlier"], "Okoye was right" in page.text) == (cut, True)
    assert corrected.browser.get(f"{later.get_absolute_url()}changes/?to={'9' * 30}").status_code == 404


def test_the_blinded_see_rounded_changes_without_reasons(corrected, cut, cast):
    page = browser(cast.sponsor_viewer).get(f"{cut.get_absolute_url()}changes/").text
    assert all(words in page for words in ("hidden while you are blinded", "0.50", "Milestones: 1 corrected"))
    assert not any(secret in page for secret in ("Okoye", "Wrong page", "Reads:"))


def test_the_hash_tells_the_blinded_nothing(filled, cut, cast):
    assert cuts.take(access=filled.access(), name="Again").sha256 != cut.sha256
    assert cut.salt not in api(cast.sponsor_viewer).get(f"/api/v1/cuts/{cut.pk}/").text


def test_a_cut_is_refused_unless_it_is_safe_and_settled(filled, cut, cast):
    for name, message in (
        (" interim ", "has a cut of that name"),
        ("Without Varga", "names the reader"),
        (" ", "blank"),
    ):
        with pytest.raises(ValidationError, match=message):
            cuts.take(access=filled.access(), name=name)
    with pytest.raises(PermissionDenied):
        cuts.take(access=filled.access(cast.sponsor_admin), name="Mine")
    filled.write("modalities", [{"modality": "CT"}])
    assert "still computing" in filled.browser.post(f"{filled.url}reports/", {"name": "Hasty"}).text
    assert Cut.objects.count() == 1


def test_a_write_while_hashing_stops_the_cut(filled, monkeypatch):
    monkeypatch.setattr(hashing, "of_cut", lambda cut: filled.write("modalities", [{"modality": "CT"}]) and "hash")
    with pytest.raises(ValidationError, match="changed just now"):
        cuts.take(access=filled.access(), name="Racing")


@pytest.fixture
def signer(cast):
    cast.sponsor_editor.set_password(PASSWORD)
    cast.sponsor_editor.name = "Sam Signer"
    cast.sponsor_editor.save()
    return browser(cast.sponsor_editor)


def test_signing_takes_the_password_and_records_name_time_meaning_and_hash(cut, cast, signer):
    url, start = f"{cut.get_absolute_url()}sign/", timezone.now()
    assert "not your password" in signer.post(url, {"meaning": "approved", "password": "wrong"}).text
    assert AuditEvent.objects.filter(action="signin.failed").count() == 1
    assert signer.post(url, {"meaning": "approved", "password": PASSWORD}).status_code == 302
    assert "already signed" in signer.post(url, {"meaning": "approved", "password": PASSWORD}).text
    signature = Signature.objects.get()
    assert signature.name == "Sam Signer (sponsor-editor@example.org)"
    assert (signature.meaning, signature.sha256, signature.blinded) == ("approved", cut.sha256, True)
    assert start < signature.at < timezone.now()
    assert "I approve this cut" in signer.get(f"{cut.get_absolute_url()}report.html").text
    assert browser(cast.cro_viewer).get(url).status_code == 403


def test_guessing_at_the_password_is_limited(cut, signer):
    for password in ["wrong"] * 5 + [PASSWORD]:
        signer.post(f"{cut.get_absolute_url()}sign/", {"meaning": "approved", "password": password})
    assert not Signature.objects.exists()


def test_cuts_over_the_api(corrected, cut, cast):
    taken = corrected.api.post(f"{corrected.api_url}cuts/", {"name": "Final"})
    assert taken.status_code == 201
    client, url = api(cast.sponsor_viewer), f"/api/v1/cuts/{cut.pk}/"
    assert [row["name"] for row in client.get(f"{corrected.api_url}cuts/").json()["results"]] == ["Final", "Interim"]
    assert client.get(f"{url}results/?metric=charter_weeks").json()["results"][0]["value"] == 66 / 7
    charter = client.get(f"{url}changes/?to={taken.json()['id']}").json()["results"][0]
    assert (charter["batches"], charter["differences"][0]["after"]["value"]) == ([cut.version + 1], 10)
    assert client.post(f"{url}recompute/").status_code == 202
    drain()
    assert client.get(url).json()["recomputations"][0]["outcome"] == "same"
    assert api(cast.rival).get(url).status_code == 404
