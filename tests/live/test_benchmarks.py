"""A sponsor's first question, asked of the demo in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.services


def test_the_first_screen_tells_a_sponsor_which_cro_is_slowest_and_whose_delay_it_is(demo, new_page):
    page = new_page()
    page.goto(demo.url)
    page.click("button[value=sponsor]")
    page.get_by_role("link", name="Benchmarks", exact=True).click()
    answer = "Sample Core Lab is your slowest CRO to sign, and the delay is mostly theirs."
    expect(page.get_by_role("heading", name=answer)).to_be_in_viewport()
    page.goto(f"{demo.url}/benchmarks/?partner=Testbed+Radiology")
    expect(page.get_by_role("heading", name="Testbed Radiology is your only CRO")).to_be_visible()
