import io
import json
import logging
import subprocess
import sys
from unittest.mock import Mock

import pytest

from apps.jobs.runner import drain
from apps.metrics import runs
from metrics_portal.logs import JsonFormatter, TextFormatter
from tests.cast import reads_of

SECRET = "zzsecret"


@pytest.fixture
def log(caplog):
    """Returns the JSON entries so far, having checked that neither format holds the secret."""
    for name in ("apps", "metrics_portal"):
        caplog.set_level(logging.INFO, name)
    streams, root = [io.StringIO(), io.StringIO()], logging.getLogger()
    handlers = list(map(logging.StreamHandler, streams))
    for handler, formatter in zip(handlers, (JsonFormatter(), TextFormatter()), strict=True):
        handler.setFormatter(formatter)
        root.addHandler(handler)

    def entries():
        assert not any(SECRET in stream.getvalue().lower() or "mp_" in stream.getvalue() for stream in streams)
        return [json.loads(line) for line in streams[0].getvalue().splitlines()]

    yield entries
    for handler in handlers:
        root.removeHandler(handler)


def test_a_write_and_its_jobs_share_the_request_id(trial, log):
    drain()
    earlier = len(log())
    reply = trial.api.post(f"{trial.api_url}reads/", {"rows": reads_of("size", **{SECRET: [10], "R2": [11]})})
    drain()
    request, *jobs = log()[earlier:]
    assert request["route"] == "/api/v1/studies/<int:study_id>/reads/"
    assert (request["status"], request["user"], request["study"]) == (200, trial.editor.pk, trial.id)
    assert {entry["request_id"] for entry in (request, *jobs)} == {reply["X-Request-ID"]}
    assert {job["message"] for job in jobs} == {"Job done"}


def test_a_proxys_request_id_is_kept_only_if_it_is_nothing_else(db, client):
    assert client.get("/", headers={"X-Request-ID": "0f" * 16})["X-Request-ID"] == "0f" * 16
    assert client.get("/", headers={"X-Request-ID": SECRET})["X-Request-ID"] != SECRET


def test_no_part_of_a_request_is_quoted(trial, client, log):
    client.handler.enforce_csrf_checks = True
    trial.browser.get(f"{trial.url}data/reads/?subject={SECRET}")
    client.get(f"/{SECRET}/")
    client.generic(SECRET, "/")
    client.get(f"/accounts/password/reset/key/1-{SECRET}/")
    client.post(f"/join/{SECRET}/", headers={"Origin": f"https://{SECRET}.example.org"})
    client.get("/", headers={"Host": f"{SECRET}.example.org"})
    client.get("/api/v1/studies/", headers={"Authorization": f"Bearer {SECRET}"})
    assert len([entry for entry in log() if entry["message"] == "Request"]) == 7


def test_an_error_is_logged_with_its_stack_and_without_its_message(trial, log, monkeypatch):
    def crash(*args):
        try:
            {}[SECRET]
        except KeyError as error:
            raise ValueError(SECRET) from error

    monkeypatch.setattr(runs, "compute", crash)
    drain()
    outer, inner = next(entry for entry in log() if entry["level"] == "ERROR")["errors"]
    assert (outer["type"], inner["type"]) == ("builtins.ValueError", "builtins.KeyError")
    assert outer["frames"][-1].endswith(" in crash")

    monkeypatch.setattr(runs, "states", Mock(side_effect=ValueError(SECRET)))
    trial.browser.raise_request_exception = False
    reply = trial.browser.get(f"{trial.url}?subject={SECRET}")
    assert (log()[-2]["level"], log()[-2]["request_id"]) == ("ERROR", reply["X-Request-ID"])


def test_a_librarys_message_keeps_its_wording_and_numbers_only(log):
    logging.getLogger("gunicorn.error").error("Worker (pid:%s) failed on %r", 12, SECRET)
    logging.getLogger("gunicorn.error").error(f"Invalid request from ip=127.0.0.1: {SECRET}")
    logging.getLogger("nibabel").error(f"Bad header in {SECRET}")
    messages = [entry["message"] for entry in log()]
    assert messages == ["Worker (pid:12) failed on …", "Invalid request from ip=127.0.0.1", "…"]


def test_warnings_and_uncaught_errors_are_logged_without_their_messages():
    source = f"""
import logging, threading, warnings
from metrics_portal import logs
logging.basicConfig()
logging.root.handlers[0].setFormatter(logs.JsonFormatter())
logs.capture_the_rest()
warnings.warn("{SECRET}")
thread = threading.Thread(target=float, args=["{SECRET}"])
thread.start()
thread.join()
int("{SECRET}")
"""
    printed = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stderr
    assert [json.loads(line)["level"] for line in printed.splitlines()] == ["WARNING", "CRITICAL", "CRITICAL"]
    assert SECRET not in printed
