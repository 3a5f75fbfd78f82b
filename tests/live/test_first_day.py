"""From the link that a new portal prints to a sponsor's dashboard, with no shell."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

from tests.live.provider import CLIENT_ID, SECRET, provider
from tests.servers import Api, Portal

pytestmark = pytest.mark.services
PASSWORD = "a long enough phrase"
LEVELS = np.array(["CR", "PR", "SD", "PD"])


@pytest.fixture(scope="module")
def identity():
    with provider(sub="1", email="lead@example.org", email_verified=True) as server:
        yield server


@pytest.fixture(scope="module")
def portal(tmp_path_factory, identity):
    sso = [{"id": "corp", "name": "Corporate", "url": identity.url, "client_id": CLIENT_ID, "secret": SECRET}]
    with Portal(tmp_path_factory.mktemp("portal"), PORTAL_OIDC=json.dumps(sso), NO_PROXY="127.0.0.1") as running:
        yield running


def fill(page, submit, **fields):
    for name, value in fields.items():
        field = page.locator(f"main [name={name}]:visible").first
        field.select_option(label=value) if field.evaluate("e => e.tagName") == "SELECT" else field.fill(value)
    page.get_by_role("button", name=submit, exact=True).click()


def go(page, *links):
    for link in links:
        expect(page.locator(".busy")).to_have_count(0)
        page.get_by_role("link", name=link).first.click()


def join(page, link, **fields):
    page.goto(link)
    fill(page, "Create my account", name="Test user", password=PASSWORD, password_again=PASSWORD, **fields)


def test_a_cro_enters_a_study_and_its_sponsor_sees_the_charts(portal, new_page, tmp_path):
    cro, sponsor = new_page(), new_page()
    join(cro, re.search(r"http\S+/join/\S+", portal.log)[0], email="lead@example.org", organization="Core lab")
    go(cro, "Add a Sponsor")
    fill(cro, "Add", name="Pharma")
    fill(cro, "Create the link", email="sponsor@example.org")
    join(sponsor, cro.get_by_label("Invitation link").input_value())

    go(cro, "Portfolio", "Create the first study")
    fill(cro, "Create study", code="LIVER-1", title="A liver trial", modalities="CT, MRI")
    go(cro, "Enter the charter's milestones")
    for step, day in (("Charter start agreed", "25APR08"), ("Charter signed", "2008-06-30")):
        expect(cro.locator(".busy")).to_have_count(0)
        cro.locator("summary", has_text=step).click()
        expect(cro.get_by_label(f"Date of {step}")).to_be_focused()
        cro.keyboard.type(f"{day}\n")
        expect(cro.locator(".timeline a", has_text=step)).to_be_visible()
    expect(cro.get_by_text("9.4 weeks")).to_be_visible()
    go(cro, "Amendments", "Add amendment")
    fill(cro, "Save", modality="MRI", reference="1.1", date="1AUG08", technical="Yes")
    go(cro, "Overview", "Add an endpoint")
    fill(cro, "Save", key="RECIST", preset="RECIST 1.1")

    random = np.random.default_rng(1)
    reads = LEVELS[
        np.where(random.random((3, 60)) < 0.8, random.integers(4, size=60), random.integers(4, size=(3, 60)))
    ]
    lines = [f"P{subject},RECIST,Radiologist {reader},{level}" for (reader, subject), level in np.ndenumerate(reads)]
    (tmp_path / "reads.csv").write_text("\n".join(["subject,endpoint,reader,value", *lines]))
    go(cro, "Upload the reads")
    cro.locator("input[type=file]").set_input_files(tmp_path / "reads.csv")
    cro.get_by_role("button", name="Upload").click()
    cro.get_by_role("button", name="Confirm the import").click()
    go(cro, "See the results", "Reader agreement")
    expect(cro.locator(".plot .heatmaplayer image")).to_be_visible()

    go(sponsor, "Portfolio")
    expect(sponsor.get_by_text("acquisition guidelines for MRI: 1")).to_be_visible()
    go(sponsor, "LIVER-1", "Reader agreement")
    expect(sponsor.locator(".plot .scatterlayer .point").first).to_be_visible()
    expected = cohen_kappa_score(reads[0], reads[1])
    assert f"<td>{expected:.2f}</td>" in sponsor.content()
    assert "Radiologist" not in sponsor.content()

    cro.goto(f"{portal.url}/tokens/")
    fill(cro, "Create token", name="EDC")
    edc = Api(portal.url, cro.get_by_label("New token").input_value())
    [study] = edc.call("studies/?code=LIVER-1")["results"]
    assert edc.results(study["id"], "metric=kappa&by=pair")[0]["value"] == pytest.approx(expected)


def test_single_sign_on_works_only_once_its_owner_has_connected_it(portal, identity, new_page):
    portal.run("add_organization", "Federated", "--kind", "cro")
    link = portal.run("add_user", "sso@example.org", "--organization", "Federated", "--role", "viewer").strip()
    identity.claims["email"] = "sso@example.org"
    page = new_page()
    page.goto(link.replace(":8000", f":{portal.port}"))
    fill(page, "Change Password", password1=PASSWORD, password2=PASSWORD)
    page.goto(portal.url)
    fill(page, "Sign in with Corporate")
    expect(page.get_by_role("heading", name="isn't connected")).to_be_visible()

    go(page, "Sign in")
    fill(page, "Sign in", login="sso@example.org", password=PASSWORD)
    page.goto(f"{portal.url}/accounts/sso/")
    fill(page, "Connect Corporate")
    page.wait_for_url("**/reauthenticate/**")
    fill(page, "Confirm", password=PASSWORD)
    expect(page.get_by_text("has been connected")).to_be_visible()

    elsewhere = new_page()
    elsewhere.goto(portal.url)
    fill(elsewhere, "Sign in with Corporate")
    expect(elsewhere.get_by_role("heading", name="Portfolio")).to_be_visible()
