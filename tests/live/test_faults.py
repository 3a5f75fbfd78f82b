"""Each kind of fault once, with a short lease. `make faults` is the long run, and holds the time limits."""

import pytest

from tests.deployments import MODES
from tests.stress import faults

pytestmark = pytest.mark.services


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_lost_doubled_or_stale(mode, tmp_path):
    outcome = faults.run(mode, tmp_path, per_round=20, lease=1.5)
    assert outcome.breaches == []
    assert all(ledger.stored for ledger in outcome.ledgers)
