import csv
import io
import re

import openpyxl
import pytest

from apps.findings import actions, reading
from apps.jobs.runner import drain
from apps.studies import details
from tests.cast import RESPONSE, Trial, browser, reads_of


def book(reply):
    return openpyxl.load_workbook(io.BytesIO(reply.content))


def note(trial, text, **options):
    finding_id = reading.flags_in(trial.access()).get(finding__metric="charter_weeks").finding_id
    actions.act(access=trial.access(), finding_id=finding_id, note=text, **options)


def test_the_report_holds_findings_charts_and_methods_and_links_nowhere(filled):
    note(filled, "Legal took a week")
    reply = filled.browser.get(f"{filled.url}reports/report.html")
    assert re.search(r'attachment; filename="TRIAL-1 report \d{4}-\d\d-\d\d.html"', reply["Content-Disposition"])
    page = reply.text.partition("</main>")[0]
    for words in ("The charter took 9.4 weeks", "Legal took a week", 'class="plot"', 'id="kappa"', "Unblinded"):
        assert words in page
    assert [link for link in re.findall(r'(?:href|src)="([^"]*)', page) if not link.startswith(("#", "data:"))] == []


def test_a_studys_csv_has_every_result(filled):
    rows = list(csv.reader(io.StringIO(filled.browser.get(f"{filled.url}reports/report.csv").text)))
    assert len(rows) - 1 == len(filled.figures())
    assert any("Okoye|Varga" in row for row in rows)


def test_a_report_says_when_results_lag_behind_the_data(filled):
    filled.write("modalities", [{"modality": "CT"}])
    assert "predate the latest changes" in filled.browser.get(f"{filled.url}reports/report.html").text


def test_a_cuts_report_keeps_its_title_findings_and_numbers(corrected, cut):
    note(corrected, "Written later")
    details.change_study(access=corrected.access(), title="Renamed")
    sheets = book(corrected.browser.get(f"{cut.get_absolute_url()}report.xlsx"))
    cells = [cell for sheet in sheets for row in sheet.values for cell in row]
    assert all(wanted in cells for wanted in ("A trial", cut.sha256, "9.4 weeks", pytest.approx(66 / 7)))
    assert not any(later in str(cells) for later in ("Renamed", "Written later", "10.0 weeks"))


def test_each_file_has_the_readers_own_blinding(corrected, cast):
    note(corrected, "A private note")
    for user, kappa, sees_all in ((cast.cro_viewer, 0.625, True), (cast.sponsor_admin, 0.62, False)):
        for url in (f"{corrected.url}reports/report", "/portfolio/report"):
            rows = csv.DictReader(io.StringIO(browser(user).get(f"{url}.csv").content.decode("utf-8-sig")))
            assert float(next(r for r in rows if r["metric"] == "kappa")["value"]) == pytest.approx(
                kappa, abs=0.0101 * (not sees_all)
            )
            findings = list(book(browser(user).get(f"{url}.xlsx"))["Findings"].values)
            assert ("A private note" in str(findings)) == sees_all
            assert ("A private note" in browser(user).get(f"{url}.html").text) == sees_all


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "<r><t>x</t></r>", "https://example.org", '"}</style><i>'])
def test_users_text_stays_text(filled, text):
    details.change_study(access=filled.access(), code=text)
    cell = book(filled.browser.get("/portfolio/report.xlsx"))["Results"]["A2"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)
    assert "\n=" not in filled.browser.get("/portfolio/report.csv").text
    page = filled.browser.get(f"{filled.url}reports/report.html").text.partition("</main>")[0]
    assert "<i>" not in page


def test_the_portfolio_report_charts_only_like_with_like(filled, cast):
    for code, endpoint in (
        ("ALIKE", RESPONSE),
        ("CUSTOM", {"key": "response", "scale": "nominal", "levels": "PR, SD"}),
    ):
        other = Trial(cast.cro_editor, cast.sponsor, code)
        other.write("endpoints", [endpoint])
        other.write("reads", reads_of("response", R1=["PR", "SD"] * 6, R2=["PR", "SD", "SD"] * 4))
    drain()
    kappas = filled.browser.get("/portfolio/report.html").context["charts"][0]
    assert {row[0] for row in kappas.rows} == {"ALIKE · response", "TRIAL-1 · response"}


def test_the_portfolio_report_follows_the_pages_filters(filled, cast):
    other = Trial(cast.cro_editor, cast.sponsor, "OTHER")
    other.write("milestones", [{"event": "charter_start_agreed", "date": "2024-01-01"}])
    drain()
    for query, codes in (("", {"OTHER", "TRIAL-1"}), ("?q=other", {"OTHER"}), ("?partner=Nobody", set())):
        rows = list(book(filled.browser.get(f"/portfolio/report.xlsx{query}"))["Results"].values)[1:]
        assert {row[0] for row in rows} == codes
