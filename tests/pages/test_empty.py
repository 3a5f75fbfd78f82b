"""With nothing to show, a page names the missing step and offers nothing that would do nothing."""

import pytest

from apps.accounts.organizations import add_organization
from apps.jobs.runner import drain
from tests.cast import Trial, browser, person


def test_a_portfolio_without_figures_gives_no_all_clear(cast, empty_trial):
    sponsor = browser(cast.sponsor_viewer)
    assert "nothing to judge yet" in sponsor.get("/").text
    dates = {"charter_start_agreed": "2024-01-01", "charter_signed": "2024-02-01"}
    empty_trial.write("milestones", [{"event": event, "date": date} for event, date in dates.items()])
    drain()
    assert "No finding needs attention" in sponsor.get("/").text


@pytest.mark.parametrize("path", ["results/", "data/milestones/", "agreement/adjudication/", "volumetry/"])
def test_a_viewer_learns_who_fills_an_empty_page(cast, empty_trial, path):
    before, _, empty = browser(cast.cro_viewer).get(empty_trial.url + path).text.partition('class="empty"')
    assert "CRO" in empty
    assert [button for button in ("Download CSV", "See the adjudications") if button in before] == []


def test_forms_offer_a_choice_of_studies_only_once_there_is_one(cast):
    admin, choices = browser(cast.cro_admin), {"/studies/new/": "Copy settings", "/people/invite/": "Or only these"}
    assert not any(words in admin.get(url).text for url, words in choices.items())
    Trial(cast.cro_editor, cast.sponsor)
    assert all(words in admin.get(url).text for url, words in choices.items())


def test_the_first_organization_leads_on_to_its_partner(db):
    site = browser(person(None, "admin", "site-admin", is_site_admin=True))
    url = f"/site/{add_organization(actor=None, name='Core lab', kind='cro').pk}/"
    assert "Add a Sponsor" in site.get(url).text
    add_organization(actor=None, name="Pharma", kind="sponsor")
    assert "Save partners" in site.get(url).text
