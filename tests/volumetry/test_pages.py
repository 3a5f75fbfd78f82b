import html
import math
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from scipy.stats import norm

from apps.metrics.declarations import ANALYSES
from apps.metrics.models import Run
from apps.metrics.presenter import CURRENT
from tests.cast import Trial, api, browser
from tests.volumetry.study import TOTAL, load, papers, scans

pytestmark = pytest.mark.one_database
PAGES = ("", "tests/", "enrichment/", "planner/")


@pytest.fixture
def study(empty_trial, monkeypatch):
    monkeypatch.setattr("apps.volumetry.enrichment.AUC_DRAWS", 50)
    return load(empty_trial, papers())


def page(client, trial, path=""):
    reply = client.get(f"{trial.url}volumetry/{path}")
    assert reply.status_code == 200
    return reply.text


def words(client, trial, path=""):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page(client, trial, path))).split())


def test_the_pages_give_the_verdict_and_the_papers_tables_and_figures(study):
    text = words(study.browser, study)
    repeatability = study.figure("repeatability_pct", endpoint=TOTAL, basis="retest:1.5").value
    assert f"same 1.5 T scanner, back to back, 95% of repeats differ by less than {repeatability:.1f}%" in text
    assert text.index("Yes Are 3 T and 1.5 T equivalent on average?") < text.index("Bland–Altman: 3 T against 1.5 T")
    for expected in (
        "Yes Is the noise small",
        "limits of agreement",
        "1.51 ± 1.22",
        "4.30 ± 3.96",
        "5.34 ± 4.52",
        "Motion",
        "ε3/ε4",
    ):
        assert expected in text
    for path, expected in {
        "?endpoint=M/hippocampus/mean": f"{study.figure('first_volume', endpoint=TOTAL).value / 2:,.1f} ±",
        "tests/": "AD against CN, signed: Welch",
        "tests/?by=days_45": "over 45",
        "enrichment/": "MMSE: effect size by cut-off",
        "enrichment/?endpoint=M/hippocampus/left": "AUC against added noise",
        "planner/": "would change eligibility",
        "planner/?power_pct=nan": "Power (%): Enter a number",
    }.items():
        assert expected in words(study.browser, study, path)
    assert [len(list(ANALYSES[key].charts(study.access(), CURRENT))) for key in ("reproducibility", "enrichment")] == [
        4,
        2,
    ]


def test_the_blinded_get_reproducibility_with_nothing_per_subject_and_no_enrichment(cast, study):
    client, blinded = browser(cast.sponsor_viewer), study.access(cast.sponsor_viewer)
    text = words(client, study)
    assert "95% of repeats differ by less than" in text
    assert not re.search("Bland–Altman:|Motion|Enrichment|Trial planner", text)
    assert [client.get(f"{study.url}volumetry/{path}").status_code for path in PAGES] == [200, 200, 403, 403]
    assert api(cast.sponsor_viewer).get(f"{study.api_url}trial-plan/").status_code == 403
    figures = study.figures(cast.sponsor_viewer)
    assert {figure.analysis for figure in figures} == {"reproducibility", "cohort"}
    assert min(figure.subjects for figure in figures) >= 5
    assert [len(list(ANALYSES[key].charts(blinded, CURRENT))) for key in ("reproducibility", "enrichment")] == [1, 0]


def test_the_report_defines_the_metrics_that_its_charts_draw_only_by_cut_off_or_noise(study: Trial) -> None:
    report = study.browser.get(f"{study.url}reports/report.html").text
    assert "AUC against added noise" in report
    assert [key for key in ("noise_auc", "noise_effect_size", "enrichment_cutoff") if f'id="{key}"' not in report] == []


def test_the_planner_follows_its_formulas(study):
    prices = "screening_cost=100&volumetry_cost=10&yearly_cost=1000&screened_per_month=50"
    query = f"?percentile=10&power_pct=90&slowing_pct=30&dropout_pct=20&other_failures_pct=50&{prices}"
    plan = study.api.get(f"{study.api_url}trial-plan/{query}").json()
    effect, passing = (
        study.figure(key, endpoint=TOTAL, by="percentile", group="10") for key in ("effect_size", "pass_rate")
    )

    def per_arm(size):
        return math.ceil(math.ceil(2 * (norm.ppf(0.975) + norm.ppf(0.9)) ** 2 / (0.3 * size) ** 2) * 5 / 4)

    arm = per_arm(effect.value)
    scanned = math.ceil(2 * arm * 36 / round(passing.value * 36))
    assert plan["chosen"]["size"] == {
        "per_arm": arm,
        "randomized": 2 * arm,
        "scanned": scanned,
        "screened": 2 * scanned,
        "screen_failures": 2 * scanned - 2 * arm,
        "cost": 2 * scanned * 100 + scanned * 10 + 2 * arm * 2000,
        "months": 2 * scanned / 50 + 24,
    }
    assert [plan["chosen"][end]["per_arm"] for end in ("smallest", "largest")] == [
        per_arm(effect.low),
        per_arm(effect.high),
    ]
    for end, effect_end, rate_end in (("smallest", effect.low, passing.high), ("largest", effect.high, passing.low)):
        margin = math.hypot(2 * math.log(effect_end / effect.value), math.log(rate_end / passing.value))
        assert abs(math.log(plan["chosen"][end]["scanned"] / scanned)) == pytest.approx(
            margin, abs=0.03
        )  # counts round up
    usual = per_arm(study.figure("effect_size", endpoint=TOTAL).value)
    assert plan["unenriched"]["size"]["cost"] == 4 * usual * 100 + 2 * usual * 2000
    sound = [design for design in (plan["unenriched"], *plan["designs"]) if design["status"] == "ok"]
    assert plan["cheapest"]["size"]["cost"] == min(design["size"]["cost"] for design in sound)
    assert f"Subjects per arm {arm:,} " in words(study.browser, study, f"planner/{query}")
    assert "no cut-off makes the trial cheaper" in words(study.browser, study, "planner/?volumetry_cost=1e8")
    for name, value in {"power_pct": 100, "percentile": 0, "measure": "%s", "endpoint": "x", "powr": 90}.items():
        reply = study.api.get(f"{study.api_url}trial-plan/", {name: value})
        assert (reply.status_code, reply.json()["errors"][0]["column"]) == (400, name)


def test_a_change_to_outcomes_leaves_reproducibility_alone(study):
    before = dict(Run.objects.values_list("analysis", "version"))
    load(study, {"outcomes": [{"subject": "001", "measure": "MMSE", "month": 12, "value": 25}]})
    assert {key for key, version in Run.objects.values_list("analysis", "version") if version != before[key]} == {
        "cohort",
        "enrichment",
    }


def test_pages_name_what_is_missing(empty_trial):
    client = empty_trial.browser
    assert all("no volumes yet" in words(client, empty_trial, path) for path in PAGES)
    assert empty_trial.api.get(f"{empty_trial.api_url}trial-plan/").status_code == 400
    load(empty_trial, {"volumes": scans([1500], structure="amygdala")})
    assert "unless its settings choose others" in words(client, empty_trial)
    load(empty_trial, {"volumetry_settings": [{"structures": "Amygdala"}]})
    expected = ("No subject has two scans", "nothing to test", "control diagnosis, CN", "has no outcomes")
    for path, reason in zip(PAGES, expected, strict=True):
        assert reason in words(client, empty_trial, path)
    assert "no outcomes" in empty_trial.api.get(f"{empty_trial.api_url}trial-plan/").text


def test_a_biased_field_strength_fails_the_verdict_and_is_flagged(empty_trial):
    low = scans(*([3000 + 50 * at] for at in range(12)), field_strength=1.5)
    load(empty_trial, {"volumes": low + scans(*([3300 + 53 * at] for at in range(12)), field_strength=3)})
    assert "Not shown to be fit" in words(empty_trial.browser, empty_trial)
    assert [(f.metric, f.endpoint) for f in empty_trial.figures() if f.flag and f.metric == "tost_p"] == [
        ("tost_p", TOTAL)
    ]


def test_users_text_stays_text_and_queries_do_not_grow_with_the_data(empty_trial):
    odd, counts = "<i>/%{x}&", []
    for size in (6, 40):
        pairs = [[3000 + 9 * at, 3000 + at * at] for at in range(size)]
        volumes = scans(*pairs, method=odd, vendor=odd) + scans(*pairs, method="N")
        load(empty_trial, {"volumes": volumes, "subjects": [{"subject": "001", "diagnosis": odd}]})
        page(empty_trial.browser, empty_trial)
        with CaptureQueriesContext(connection) as queries:
            shown = [page(empty_trial.browser, empty_trial, path) for path in (*PAGES, "tests/?by=vendor")]
        counts.append(len(queries))
        assert all("&lt;i&gt;" in text and "<i>" not in text and "u003Ci" not in text for text in shown)
    assert "on the same scans" in shown[1]
    assert counts[0] == counts[1]


def test_travelling_subjects_scanners_are_named_and_odd_scans_listed(cast, empty_trial):
    leeds = scans(*([3000 + 90 * at, 3000 + 90 * at] for at in range(11)), scanner="Leeds")
    load(empty_trial, {"volumes": leeds + scans(*([3020 + 91 * at] for at in range(11)), scanner="York")})
    for user, sees_subjects in ((cast.cro_viewer, True), (cast.sponsor_viewer, False)):
        text = words(browser(user), empty_trial)
        assert "Yes Are Leeds and York equivalent on average? Leeds minus York is −0.72%" in text
        assert "Identical repeats: 11 of 11" in text
        assert "Between scanners, one subject's volume varies with a CV of 0.5%" in text
        assert "differ on average by 0.00% on retest; a year's loss is 3.85% in AD" in text
        assert ("five or more subjects who were scanned at two field" in text) != sees_subjects
        assert ("010 Leeds scan 2" in text) == sees_subjects
