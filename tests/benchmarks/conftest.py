import pytest

from tests.benchmarks.world import World


@pytest.fixture
def world(db):
    return World()
