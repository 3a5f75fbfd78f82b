"""A wide file with its own codes, through the import page."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

pytestmark = pytest.mark.services
LEVELS = {"1": "CR", "2": "PR", "3": "SD", "4": "PD"}


def transfer(path, grades):
    lines = [f"Case {number};{first};{second};note" for number, (first, second) in enumerate(grades)]
    path.write_text("\n".join(["Patient ID;1_RECIST;2_RECIST;Remarks", *lines]))
    return path


def press(page, name):
    """Press a button, and wait for the page that follows to have finished its work."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("progress")).to_have_count(0)


def test_a_wide_file_is_mapped_once_and_next_months_takes_one_click(demo, new_page, tmp_path):
    random = np.random.default_rng(5)
    grades = (random.integers(1, 5, (50, 1)) + random.choice([-1, 0, 0, 0, 1], (50, 2))).clip(1, 4)
    page = new_page()
    page.goto(demo.url)
    page.click("button[value=cro]")
    page.get_by_role("link", name="New study").click()
    page.fill("[name=code]", "WIDE-1")
    page.fill("[name=title]", "A wide transfer")
    press(page, "Create study")
    study = page.url

    page.goto(f"{study}imports/")
    page.set_input_files("input[type=file]", transfer(tmp_path / "may.csv", grades[:40]))
    press(page, "Upload")
    page.get_by_label("Create RECIST as").select_option("recist-1.1")
    press(page, "Create the endpoints")
    for code, level in LEVELS.items():
        page.get_by_label(f"“{code}” means").select_option(level)
    press(page, "Preview again")
    expect(page.locator("#added")).to_have_text("80")
    expect(page.get_by_text("Not used: Remarks")).to_be_visible()
    press(page, "Confirm the import")
    expect(page.get_by_text("The file was imported")).to_be_visible()

    page.goto(f"{study}imports/")
    page.set_input_files("input[type=file]", transfer(tmp_path / "june.csv", grades))
    press(page, "Upload")
    expect(page.get_by_text("100 values in the file = 20 added + 0 corrected + 80 unchanged")).to_be_visible()
    press(page, "Confirm the import")
    page.goto(f"{study}agreement/")
    expect(page.locator(".value", has_text=f"{cohen_kappa_score(*grades.T):.2f}").first).to_be_visible()
