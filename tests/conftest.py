import gc
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.cast import RESPONSE, SIZE, Trial, partners, person

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A module stays on one worker. So do the live tests, which share a demo and would starve each other's servers."""
    live = {item for item in items if item.path.parent.name == "live"}
    for item in items:
        if "db" in item.fixturenames and not item.get_closest_marker("django_db"):
            item.add_marker("django_db")  # so that -m finds every test of the database
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("live" if item in live else item.module.__name__))
    yield
    items.sort(key=lambda item: item not in live)  # the slowest start first


def pytest_collection_finish():
    gc.freeze()  # as the portal's own processes do, once the libraries are loaded


@pytest.fixture
def cast(db):
    sponsor, cro = partners("Sponsor", "CRO")
    rival_sponsor, rival_cro = partners("Rival sponsor", "Rival CRO")
    return SimpleNamespace(
        sponsor=sponsor,
        cro=cro,
        rival_sponsor=rival_sponsor,
        rival_cro=rival_cro,
        cro_admin=person(cro, "admin"),
        cro_editor=person(cro, "editor"),
        cro_viewer=person(cro, "viewer"),
        sponsor_admin=person(sponsor, "admin"),
        sponsor_editor=person(sponsor, "editor"),
        sponsor_viewer=person(sponsor, "viewer"),
        rival=person(rival_cro, "admin"),
        site_admin=person(None, "admin", "site-admin", is_site_admin=True),
    )


@pytest.fixture
def empty_trial(cast):
    return Trial(cast.cro_editor, cast.sponsor)


@pytest.fixture
def trial(empty_trial):
    """The CRO's study, with the endpoints `response` (RECIST 1.1) and `size`."""
    empty_trial.write("endpoints", [RESPONSE, SIZE])
    return empty_trial
