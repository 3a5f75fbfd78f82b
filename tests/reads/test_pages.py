import html
import json
import re

import plotly.graph_objects as go
import pytest

from apps.metrics import presenter
from apps.reads.metrics import READERS
from tests.cast import api, browser, reads_of
from tests.pages.test_pages import HOSTILE, charts
from tests.reads.cast import load_duels, weak_panel


@pytest.fixture
def panel(trial):
    trial.write("targets", [{"metric": metric, "target": None} for metric in ("kappa", "weighted_kappa")])
    load_duels(trial, [[HOSTILE if name == "Clark" else name for name in duel] for duel in weak_panel()])
    trial.figures()
    return trial


def click(client, page, words):
    return client.get(html.unescape(re.search(rf'href="([^"]+)"[^>]*>{words}', page)[1])).text


def to_scorecard(client, sentence):
    """Two clicks: on the portfolio's sentence, and then on the finding's link to the reader."""
    finding = click(client, client.get("/").text, sentence)
    return client.get(html.unescape(re.search(r'href="([^"]+scorecards[^"]+reader=[^"]+)"', finding)[1])).text


def test_the_portfolio_leads_to_the_weak_readers_cases(panel):
    scorecard = to_scorecard(panel.browser, "Adams was chosen")
    assert "at most 5% of endpoints" in scorecard
    cases = click(panel.browser, scorecard, "Open the discordant cases")
    assert "80 subjects" in cases
    assert "Judge chose Baker" in cases
    assert "Judge chose Adams" not in cases
    assert HOSTILE not in scorecard + cases
    assert len(charts(scorecard)) == 5
    for spec in charts(scorecard):
        go.Figure(spec)
        assert "<a " not in json.dumps(spec)


def test_the_blinded_reach_a_scorecard_by_code_with_only_the_allowed_rates(cast, panel):
    client = browser(cast.sponsor_viewer)
    scorecard = to_scorecard(client, r"Reader \w was chosen")
    assert len(charts(scorecard)) == 2
    everything = scorecard + client.get(f"{panel.url}agreement/adjudication/").text
    assert not re.search("Adams|Baker|Judge|Calls higher|Drift|Backlog|Awaiting|p =", everything)
    for page in ("cases", "site"):
        assert client.get(f"{panel.url}agreement/{page}/").status_code == 403


def test_report_charts_are_blinded_as_their_reader_is(cast, panel):
    for user, named in ((cast.cro_viewer, True), (cast.sponsor_viewer, False)):
        drawn = list(READERS.charts(panel.access(user), presenter.CURRENT))
        assert len(drawn) == (3 if named else 2)  # these reads use two levels, so the blinded get no kappas to plot
        assert ("Adams" in json.dumps([go.Figure(chart.spec).to_json() for chart in drawn])) is named


def test_the_api_gives_the_unblinded_the_tables_by_name(cast, panel):
    url = f"{panel.api_url}reader-tables/?table=discordant&endpoint=response"
    tables = {table["group"]: table["rows"] for table in panel.api.get(url).json()["results"]}
    assert (len(tables[""]), len(tables["Adams"])) == (120, 80)
    assert api(cast.sponsor_viewer).get(url).status_code == 403
    assert panel.api.get(f"{panel.api_url}reader-tables/?table=other").status_code == 400


def test_the_planner_answers_on_a_page_and_over_the_api(trial):
    plan = trial.api.get("/api/v1/agreement-planner/").json()
    assert plan == {"cases_to_tell_apart": 34, "cases_for_width": 139, "reads_per_case": 2}
    assert "139 <span>cases" in trial.browser.get("/agreement-planner/").text
    for query in ("poor=0.9", "expected=nan", "shares=100", "shares=1,0", "coefficient=r"):
        assert trial.api.get(f"/api/v1/agreement-planner/?{query}").status_code == 400


def test_all_results_offers_only_what_the_user_may_see_and_breaks_down_one_metric_at_a_time(cast, panel):
    url = f"{panel.url}results/"
    whole = panel.browser.get(url).text
    assert 'value="direction_rate"' in whole
    assert "Adams" not in whole
    assert "Adams" in panel.browser.get(f"{url}?metric=endorsement_rate").text
    blinded = browser(cast.sponsor_viewer).get(url).text
    assert 'value="endorsement_rate"' in blinded
    assert 'value="direction_rate"' not in blinded


def test_a_measurement_with_no_tolerance_says_so_rather_than_ask_for_more_reads(cast, trial):
    trial.write("endpoints", [{"key": "width", "scale": "continuous"}])
    trial.write("reads", reads_of("width", A=[1, 2, 3, 4, 5, 6], B=[2, 2, 4, 4, 6, 6]))
    trial.figures()
    for name in ("adjudication", "scorecards"):
        page = browser(cast.sponsor_viewer).get(f"{trial.url}agreement/{name}/?endpoint=width").text
        assert "width has no tolerance" in page
    assert "Set a tolerance" in trial.browser.get(f"{trial.url}agreement/cases/?endpoint=width").text
