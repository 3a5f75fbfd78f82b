import errno
import gzip
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.db.migrations.recorder import MigrationRecorder
from django.templatetags.static import static

from apps.jobs.models import Job
from apps.metrics import runs


def test_the_portal_is_alive_but_not_ready_without_its_database(db, client, monkeypatch):
    assert client.get("/healthz", headers={"Host": "pod.internal"}).status_code == 200
    monkeypatch.setattr(Job.objects, "exists", Mock(side_effect=OperationalError))
    assert (client.get("/livez").status_code, client.get("/healthz").status_code) == (200, 503)


def test_the_portal_is_not_ready_before_it_is_migrated(db, client):
    MigrationRecorder.Migration.objects.filter(app="jobs").delete()
    assert client.get("/healthz").text == "database not migrated\n"


@pytest.mark.parametrize(("error", "status"), [(OSError(errno.ENOSPC, "full"), 503), (ValueError(), 500)])
def test_an_outage_asks_for_a_retry_and_a_bug_does_not(trial, monkeypatch, error, status):
    monkeypatch.setattr(runs, "states", Mock(side_effect=error))
    trial.browser.raise_request_exception = trial.api.raise_request_exception = False
    page, answer = trial.browser.get(trial.url), trial.api.get(f"{trial.api_url}results/")
    for reply in (page, answer):
        assert (reply.status_code, "Retry-After" in reply) == (status, status == 503)
    assert answer.json()["errors"][0]["message"]


def test_plotly_is_compressed_and_cached_until_it_changes(client):
    url = static("plotly/plotly.min.js")
    plain, packed = client.get(url), client.get(url, headers={"Accept-Encoding": "gzip, br"})
    whole, small = plain.getvalue(), packed.getvalue()
    assert gzip.decompress(small) == whole
    assert int(packed["Content-Length"]) == len(small) < len(whole) / 3
    assert (packed["Vary"], packed["Content-Encoding"]) == ("Accept-Encoding", "gzip")
    assert "immutable" in packed["Cache-Control"]
    assert "immutable" not in client.head(f"{url}0")["Cache-Control"]
