"""What must hold for every page."""

import json
import re

import plotly.graph_objects as go
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.metrics.declarations import METRICS
from apps.studies import tabs
from tests.access.markers import fill_all
from tests.cast import Trial, browser, reads_of

HOSTILE = '<a href="//x">%{y}</a></script>'


def pages(trial, user):
    own = [url for _, url, _ in tabs.links(trial.access(user), "")]
    return ["/", *own, f"{trial.url}agreement/?endpoint=size"]


def charts(page):
    return [
        json.loads(spec)
        for spec in re.findall(r'class="plot"[^>]*><script type="application/json">(.*?)</script>', page)
    ]


def test_every_page_of_an_empty_study_opens(cast, empty_trial):
    for user in (cast.cro_admin, cast.sponsor_viewer):
        client = browser(user)
        assert {client.get(url).status_code for url in pages(empty_trial, user)} == {200}


def test_no_page_makes_more_queries_for_more_data(cast, empty_trial):
    fill_all(empty_trial)
    urls = pages(empty_trial, cast.cro_editor)

    def queries():
        drain()
        counts = {}
        for url in urls * 2:  # a first visit may note that it happened
            with CaptureQueriesContext(connection) as made:
                empty_trial.browser.get(url)
            counts[url] = len(made)
        return counts

    before = queries()
    for number in range(4):
        other = Trial(cast.cro_editor, cast.sponsor, f"MORE-{number}")
        other.write("milestones", [{"event": "charter_start_agreed", "date": "2020-01-01"}])
        empty_trial.write(
            "amendments", [{"modality": f"M{number}", "reference": "1", "date": "2024-01-01", "technical": True}]
        )
        empty_trial.write("reads", reads_of("size", **{f"Extra {number}": range(10 + number, 60 + number)}))
    assert {url: count for url, count in queries().items() if count > before[url]} == {}


def test_pages_say_computing_rather_than_compute(trial):
    drain()
    trial.write("reads", reads_of("size", R1=range(10, 30), R2=range(11, 31)))
    for url in pages(trial, trial.editor):
        trial.browser.get(url)
    assert "Computing" in trial.browser.get(trial.url).text
    assert Job.objects.exists()
    drain()
    assert "Computing" not in trial.browser.get(trial.url).text


def test_charts_are_valid_and_users_text_in_them_stays_text(empty_trial):
    fill_all(empty_trial)
    empty_trial.write(
        "amendments", [{"modality": HOSTILE, "reference": HOSTILE, "date": "2024-01-01", "technical": True}]
    )
    rows = reads_of("size", **{HOSTILE: range(10, 30), "R": range(30, 10, -1)})
    empty_trial.write("reads", [{**row, "visit": HOSTILE} for row in rows])
    drain()
    shown = [empty_trial.browser.get(url).text for url in pages(empty_trial, empty_trial.editor)]
    assert not any(HOSTILE in page for page in shown)
    specs = [spec for page in shown for spec in charts(page)]
    assert len(specs) >= 8
    assert "&lt;a href" in json.dumps(specs)
    for spec in specs:
        go.Figure(spec)
        assert "<a " not in json.dumps(spec)


def test_the_methods_page_defines_every_metric(cast):
    page = browser(cast.sponsor_viewer).get("/methods/").text
    assert [key for key in METRICS if f'id="{key}"' not in page] == []
