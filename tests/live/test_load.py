"""A few seconds of `make load`, on the database with one write lock."""

import pytest

from tests.stress import load


@pytest.mark.services
def test_readers_and_writers_at_once_get_no_error(tmp_path):
    outcome = load.run("embedded", tmp_path, seconds=5, users=10, writers=4)
    assert outcome.breaches == []
    assert outcome.seconds["page"]
    assert outcome.seconds["write"]
