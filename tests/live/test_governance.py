"""From a flag to a signed cut and its report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browsers import CHARTS_DRAWN

pytestmark = pytest.mark.services


def test_a_finding_is_followed_up_and_a_signed_cut_prints_offline(demo, new_page, tmp_path):
    page = new_page()
    page.goto(demo.url)
    page.click("button[value=cro]")
    page.goto(f"{demo.url}/?q=SIM-101")
    with page.expect_response("**/looked/") as looked:
        page.locator("table a").first.click()
    assert looked.value.status == 204
    page.locator(".attention a").first.click()
    page.get_by_label("Cause").select_option("reader")
    page.locator("textarea").fill("Retraining is booked")
    page.get_by_role("button", name="Acknowledge").click()
    page.get_by_role("link", name="Reports").click()
    page.get_by_label("Name").fill("For Thursday")
    page.get_by_role("button", name="Freeze").click()
    page.get_by_role("link", name="Sign this cut").click()
    page.get_by_label("I approve").check()
    page.get_by_label("Password").fill(page.locator(".notice code").inner_text())
    page.get_by_role("button", name="Sign", exact=True).click()
    page.get_by_role("button", name="Recompute").click()
    expect(page.get_by_text("gave the same numbers")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download report").click()
    download.value.save_as(file := tmp_path / "report.html")

    report = new_page(offline=True)
    report.goto(file.as_uri())
    report.wait_for_function(CHARTS_DRAWN)
    assert report.locator(".plot").count()
    for words in ("I approve this cut", "Retraining is booked"):
        expect(report.get_by_text(words)).to_be_visible()
    assert report.pdf().startswith(b"%PDF")
