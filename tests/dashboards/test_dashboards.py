from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from apps.findings import actions, reading
from apps.findings.models import Flag, Look
from apps.jobs.runner import drain
from tests.cast import Trial, browser


def amended(cast, code, count=1):
    """One technical amendment is amber, and three are red."""
    trial = Trial(cast.cro_editor, cast.sponsor, code)
    trial.write("modalities", [{"modality": "CT"}])
    rows = [{"modality": "CT", "reference": f"1.{n}", "date": "2024-06-01", "technical": "yes"} for n in range(count)]
    trial.write("amendments", rows)
    drain()
    return trial


def queries(client, url):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(url).status_code == 200
    return [query["sql"] for query in captured]


def leave_for_a_day():
    day = timedelta(days=1)
    Look.objects.update(at=F("at") - day, before=F("before") - day)
    Flag.objects.update(raised_at=F("raised_at") - day)


@pytest.fixture
def sponsor(cast):
    return browser(cast.sponsor_viewer)


def test_pages_make_as_many_queries_for_many_studies_as_for_one_and_write_nothing(cast, sponsor):
    first = amended(cast, "S-0")
    urls = ("/", "/findings/", first.url, f"{first.url}findings/")
    sponsor.get("/")
    before = [len(queries(sponsor, url)) for url in urls]
    for number in range(1, 7):
        amended(cast, f"S-{number}")
    after = [queries(sponsor, url) for url in urls]
    assert list(map(len, after)) == before
    assert all(sql.startswith("SELECT") for page in after for sql in page)


def test_news_leads_then_red_flags_and_a_look_ends_the_news_only_after_the_sitting(cast, sponsor):
    amended(cast, "AMBER")
    amended(cast, "RED", 3)
    page = sponsor.get("/")
    assert ([own[0].study.code for own in page.context["flagged"]], page.context["new"]) == (["RED", "AMBER"], 2)
    sponsor.post("/findings/looked/", {"at": page.context["made_at"].isoformat()})
    assert sponsor.get("/").context["new"] == 2
    leave_for_a_day()
    assert "Nothing new since you last looked" in sponsor.get("/").text
    amended(cast, "LATER")
    page = sponsor.get("/")
    assert [own[0].study.code for own in page.context["flagged"]] == ["LATER", "RED", "AMBER"]
    assert "1 new since you last looked" in page.text
    assert browser(cast.sponsor_admin).get("/").context["new"] == 3


def test_a_look_at_one_study_does_not_count_for_the_portfolio(cast, sponsor):
    trial = amended(cast, "S")
    sponsor.post(f"{trial.url}findings/looked/", {"at": sponsor.get(trial.url).context["made_at"].isoformat()})
    leave_for_a_day()
    assert (sponsor.get(trial.url).context["new"], sponsor.get("/").context["new"]) == (0, 1)


def test_a_closed_finding_no_longer_asks_for_attention_but_its_figure_stays(cast, sponsor):
    trial = amended(cast, "S")
    finding_id = reading.flags_in(trial.access()).get().finding_id
    actions.act(access=trial.access(), finding_id=finding_id, status="closed", cause="method")
    page = sponsor.get("/").text
    assert all(words in page for words in ("No finding needs attention", "Flag closed"))
    assert "1 flag was looked into and closed" in sponsor.get(trial.url).text


def test_the_portfolio_gives_no_all_clear_while_it_is_computing(cast, sponsor, empty_trial):
    empty_trial.write("milestones", [{"event": "charter_start_agreed", "date": "2024-01-01"}])
    page = sponsor.get("/").text
    assert ("Computing 1 study" in page, "No finding needs" in page) == (True, False)


@pytest.mark.parametrize("wait", ["/wait/", "/benchmarks/wait/"])
def test_a_page_of_many_studies_reloads_once_its_own_are_computed(cast, sponsor, empty_trial, wait):
    empty_trial.write("milestones", [{"event": "charter_start_agreed", "date": "2024-01-01"}])
    assert sponsor.get(wait).status_code == 204
    assert browser(cast.rival).get(wait).headers["HX-Refresh"] == "true"
    drain()
    assert sponsor.get(wait).headers["HX-Refresh"] == "true"


def test_the_portfolio_is_searched_and_paged(cast, sponsor):
    for number in range(27):
        Trial(cast.cro_editor, cast.sponsor, f"S-{number:02}", indication="Glioma" if number == 3 else "")
    for query, codes in (("?page=2", ["S-25", "S-26"]), ("?q=gLIO&partner=CRO", ["S-03"]), ("?partner=Other", [])):
        assert [line.study.code for line in sponsor.get(f"/{query}").context["table"].lines] == codes


def test_a_new_study_copies_the_settings_of_one_that_the_user_can_see(cast, trial):
    form = {"code": "N", "title": "New", "model": trial.id}
    assert (
        "model"
        in browser(cast.rival).post("/studies/new/", {**form, "partner": "Rival sponsor"}).context["form"].errors
    )
    url = trial.browser.post("/studies/new/", {**form, "partner": "Sponsor"}).url
    assert "recist-1.1" in trial.browser.get(f"{url}data/endpoints.csv").text


def test_a_study_is_created_and_edited(cast):
    client = browser(cast.cro_editor)
    url = client.post("/studies/new/", {"code": "N", "title": "New", "partner": "Sponsor", "modalities": "CT, MRI"}).url
    assert "Enter the charter" in client.get(url).text
    client.post(f"{url}edit/", {"code": "N", "title": "Renamed", "modalities": "CT, MRI"})
    assert "Renamed" in browser(cast.sponsor_viewer).get(url).text
    assert browser(cast.sponsor_editor).get(f"{url}edit/").status_code == 403
