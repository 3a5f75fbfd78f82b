import pytest

from apps.jobs.runner import drain
from apps.reports import cuts
from tests.cast import reads_of

SIGNED = {"event": "charter_signed", "version": "1.0", "date": "2008-06-30"}


@pytest.fixture
def filled(trial):
    """Young and Conklin's charter, which took 66 days, and twelve subjects read twice."""
    trial.write("milestones", [{"event": "charter_start_agreed", "date": "2008-04-25"}, SIGNED])
    trial.write("targets", [{"metric": "charter_weeks", "target": 8}])
    trial.write("reads", reads_of("response", Okoye=["PR", "SD", "PD"] * 4, Varga=["PR", "SD", "SD"] * 4))
    drain()
    return trial


@pytest.fixture
def cut(filled):
    return cuts.take(access=filled.access(), name="Interim")


@pytest.fixture
def corrected(filled, cut):
    """After the cut, the charter took 70 days, and Varga agrees with Okoye on one more subject."""
    filled.write("milestones", [{**SIGNED, "date": "2008-07-04"}], reason="Wrong page of the scan")
    filled.write("reads", reads_of("response", Varga=[None, None, "PD"]), reason="Okoye was right")
    drain()
    return filled
