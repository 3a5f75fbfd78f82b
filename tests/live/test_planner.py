"""The trial planner follows its inputs without a reload, and its address brings them back."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.services


def test_the_plan_and_the_address_follow_the_inputs(demo, new_page):
    page = new_page()
    page.goto(demo.url)
    page.click("button[value=sponsor]")
    per_arm = page.locator("#plan .figure", has_text="Subjects per arm").locator(".value")
    page.goto(f"{demo.url}/?q=SIM-110")
    page.goto(f"{demo.url}{page.locator('table a').first.get_attribute('href')}volumetry/planner/")
    expect(per_arm).to_be_visible()
    before = int(per_arm.inner_text().replace(",", ""))

    page.evaluate("window.sameDocument = true")
    page.get_by_label("Slowing of decline").fill("50")
    # Twice the slowing takes a quarter of the subjects, rounded up.
    expect(per_arm).to_have_text(f"{-(-before // 4):,}")
    page.get_by_label("Cut-off, as a percentile").press("ArrowLeft")
    expect(page).to_have_url(re.compile("percentile=24&slowing_pct=50"))
    expect(page.locator("#plan")).to_contain_text("24th percentile")
    expect(page.locator("#plan .plot:has(svg)")).to_have_count(4)
    assert page.evaluate("window.sameDocument")

    shown = per_arm.inner_text()
    page.reload()
    expect(per_arm).to_have_text(shown)
    page.get_by_label("Power").fill("100")
    expect(page.get_by_role("alert")).to_contain_text("Power (%)")
    page.get_by_label("Power").fill("90")
    expect(page).to_have_url(re.compile("power_pct=90"))
    page.get_by_role("link", name="Left", exact=True).click()
    expect(page).to_have_url(re.compile("left"))
    expect(page.get_by_label("Power")).to_have_value("90")
