"""Each page of the demo in Chromium: its charts draw, it fits a phone, and axe-core finds no fault."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browsers import CHARTS_DRAWN

pytestmark = pytest.mark.services
OVERFLOW = "() => document.documentElement.scrollWidth - window.innerWidth"
#: Between them, these simulated studies have data on every tab.
STUDIES = ("SIM-101", "SIM-103", "SIM-110")


def links(page, selector):
    return page.locator(selector).evaluate_all("links => links.map(link => link.href)")


@pytest.mark.parametrize(("role", "width"), [("cro-admin", 1280), ("sponsor", 390)])
def test_every_page(demo, new_page, role, width):
    page = new_page(viewport={"width": width, "height": 900})
    page.goto(demo.url)
    page.click(f"button[value={role}]")
    urls, tabs = links(page, "header a:not(.brand)"), {}
    for code in STUDIES:
        page.goto(f"{demo.url}/?q={code}")
        page.goto(links(page, "table a")[0])
        tabs = {url.split("/", 5)[5]: url for url in links(page, ".tabs a")} | tabs
    faults = []
    for url in [*urls, *tabs.values()]:
        assert page.goto(url).status == 200
        page.wait_for_function(CHARTS_DRAWN)
        if page.locator("#api-docs").count():
            page.locator("#api-docs .opblock").first.wait_for()
        if page.evaluate(OVERFLOW) > 0:
            faults.append(f"{url}: wider than the screen")
        # The API's page is Swagger UI's own markup.
        found = Axe().run(page, {"exclude": ["#api-docs"]}).response["violations"]
        faults += [f"{url}: {fault['id']} at {fault['nodes'][0]['target']}" for fault in found]
    assert faults == []
