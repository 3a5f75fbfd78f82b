import gc
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.cast import RESPONSE, SIZE, Trial, partners, person

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share a server or a module's fixtures on one worker, and start with the slow ones."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("demo" if "demo" in item.fixturenames else item.module.__name__))
    yield
    items.sort(key=lambda item: item.path.parent.name != "live")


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
