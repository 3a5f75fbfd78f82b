"""Each kind of fault once, with a short lease and light traffic. `make faults` is the long run, with time limits."""

import pytest

from tests.deployments import MODES
from tests.stress import faults

# They mostly wait, so they run beside the other live tests.
pytestmark = [pytest.mark.services, pytest.mark.xdist_group("faults")]


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_lost_doubled_or_stale(mode, tmp_path):
    outcome = faults.run(mode, tmp_path, per_round=20, lease=1.5, pause=2)
    assert outcome.breaches == []
    assert all(ledger.stored for ledger in outcome.ledgers)
