import json

import pytest


@pytest.fixture
def send(trial):
    """Upload a file to the trial, and return the report."""

    def upload(content, dataset="reads", name="file", mapping=None, **options):
        report = trial.upload(dataset, content, name, mapping=json.dumps(mapping or {}), **options)
        report["said"] = " ".join(error["message"] for error in report["errors"])
        return report

    return upload


@pytest.fixture
def load(trial, send):
    """Upload a file that must load, and return these columns of the stored rows."""

    def upload(content, columns, dataset="reads", **options):
        report = send(content, dataset, **options)
        assert report["status"] == "done", report["errors"]
        counted = sum(report[name] for name in ("added", "changed", "unchanged", "skipped", "withdrawn"))
        assert counted == report["rows"]
        rows = [tuple(row[name] for name in columns.split()) for row in trial.rows(dataset)]
        return sorted((row if len(row) > 1 else row[0] for row in rows), key=str)

    return upload
