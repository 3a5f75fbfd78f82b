import html
import re

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from apps.metrics import presenter
from tests.cast import RESPONSE, browser, reads_of
from tests.reads.cast import courses

FIRST = ["PR", "PR", "SD", "SD", "PD", "PD", "CR", "SD", "PR", "PD", "SD", "SD"]
SECOND = ["PR", "SD", "SD", "SD", "PD", "SD", "CR", "SD", "PR", "PD", "PD", "PR"]


def test_re_reads_inside_the_washout_are_left_out(trial):
    days = ["2024-01-14", "2024-01-15", *[""] * 10]
    again = [
        row | {"occasion": 2, "read_date": day} for row, day in zip(reads_of("response", A=SECOND), days, strict=True)
    ]
    trial.write("reads", [row | {"read_date": "2024-01-01"} for row in reads_of("response", A=FIRST)] + again)
    figure = trial.figure("kappa", basis="intra", by="reader", group="A")
    assert (figure.value, figure.n, figure.excluded) == (pytest.approx(cohen_kappa_score(FIRST[1:], SECOND[1:])), 11, 1)
    trial.write("endpoints", [RESPONSE | {"washout_days": 30}], reason="Charter")
    assert trial.figure("kappa", basis="intra").excluded == 2


def test_change_is_from_each_readers_own_baseline_of_each_lesion(trial):
    chest = courses("size", A=["100 50 150", "0 5", "10 12"], B=["200 120 260", "4 5", "- 12"])
    liver = courses("size", A=["10 10"], B=["20 22"])
    trial.write("reads", [row | {"lesion": "T1"} for row in chest] + [row | {"lesion": "T2"} for row in liver])
    figure = trial.figure("bias", basis="change")
    assert (figure.value, figure.n) == (pytest.approx(np.mean([-50 + 40, 50 - 30, 0 - 10])), 3)
    page = trial.browser.get(f"{trial.url}agreement/?endpoint=size").text
    link = re.search(r'href="([^"]+)#pair">Show change', page)[1]
    assert "<td>-50</td><td>-40</td>" in trial.browser.get(f"{trial.url}agreement/{html.unescape(link)}").text


def test_a_slipped_decimal_point_is_the_most_influential_case(trial):
    trial.write("reads", reads_of("size", A=range(20, 40), B=[*range(21, 30), 290, *range(31, 41)]))
    trial.figures()
    assert presenter.detail(trial.access(), "influential", "size", "inter:")["subject"][0] == "010"
    assert "Decimal point" in trial.browser.get(f"{trial.url}agreement/?endpoint=size").text


def test_the_page_explains_a_kappa_that_one_level_drags_down_but_not_to_the_blinded(cast, trial):
    trial.write("reads", reads_of("response", A=["SD"] * 28 + ["PD", "SD"], B=["SD"] * 29 + ["PD"]))
    trial.figures()
    assert "97% of the reads are SD" in trial.browser.get(f"{trial.url}agreement/").text
    assert "dominates" not in browser(cast.sponsor_viewer).get(f"{trial.url}agreement/").text


def test_custom_weights_are_edited_on_a_page(trial):
    trial.write("reads", reads_of("response", A=FIRST, B=SECOND))
    assert (
        trial.figure("weighted_kappa", endpoint="response").comparison
        == "recist-1.1|2 reads per case|quadratic weights"
    )
    url = f"{trial.url}agreement/weights/?endpoint=response"
    # Full credit within responders and within the rest, so it is the kappa of response against none.
    credits = {f"credit_{a}_{b}": int(a // 2 == b // 2) for b in range(4) for a in range(b)}
    assert "Choose Custom" in trial.browser.post(url, {"scheme": "quadratic", "reason": "Charter", **credits}).text
    assert trial.browser.post(url, {"scheme": "custom", "reason": "Charter", **credits}).status_code == 302
    figure = trial.figure("weighted_kappa", endpoint="response")
    responded = ([level in ("CR", "PR") for level in reads] for reads in (FIRST, SECOND))
    assert (figure.value, figure.comparison) == (pytest.approx(cohen_kappa_score(*responded)), "")


def test_only_whole_study_results_of_presets_are_benchmarked(trial):
    trial.write("reads", reads_of("response", A=FIRST, B=SECOND) + reads_of("size", A=range(12), B=range(1, 13)))
    assert {(figure.endpoint, figure.by) for figure in trial.figures() if figure.comparison} == {("response", "")}
