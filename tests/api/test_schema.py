"""Schemathesis sends each operation requests made from the schema. FUZZ_EXAMPLES makes the run longer."""

import os

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from drf_spectacular.drainage import GENERATOR_STATS
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from apps.accounts import tokens
from apps.jobs.runner import drain
from tests.access.markers import fill_all

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))


@pytest.fixture
def app(monkeypatch):
    """The portal's WSGI application, kept from closing the test's connection after each request."""
    monkeypatch.setattr(connections["default"], "close_if_unusable_or_obsolete", lambda: None)
    return WSGIHandler()


def test_the_schema_is_generated_without_a_warning(trial):
    GENERATOR_STATS.reset()
    schema = trial.api.get("/api/v1/schema/").json()
    assert not GENERATOR_STATS
    assert "text/csv" in schema["paths"]["/api/v1/studies/"]["get"]["responses"]["200"]["content"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_no_request_meets_a_server_error_or_a_reply_that_breaks_the_schema(empty_trial, app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial = empty_trial
    offered = {name: values[0] for name, values in fill_all(trial).items()}
    drain()
    upload = trial.api.get(f"{trial.api_url}imports/").json()["results"][0]["id"]
    real = {**offered, "study_id": trial.id, "upload_id": upload, "version": trial.access().study.version}
    headers = {"Authorization": f"Bearer {tokens.add_token(actor=None, user=trial.editor, name='Fuzz')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", app)
    answered = set()

    def exercise(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def send(case):
            # Random ids would only ever reach a 404.
            case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
            if case.call_and_validate(headers=headers, checks=CHECKS).status_code < 300:
                answered.add(operation.label)

        send()

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        exercise(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body:
            exercise(operation, schemathesis.GenerationMode.NEGATIVE)
    assert len(answered) > len(operations) / 3
