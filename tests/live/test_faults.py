"""A few faults, once each and with a short lease. `make faults` has every kind, and holds the time limits."""

import pytest

from tests.stress import faults

# They often wait, so they run beside the other live tests.
pytestmark = [pytest.mark.services, pytest.mark.xdist_group("faults")]
QUICK = {
    "embedded": ("kill_everything", "kill_an_import_worker", "fill_the_disk"),
    "production": ("kill_a_metrics_worker", "deliver_each_message_twice", "stop_redis", "kill_postgresql"),
}


@pytest.mark.parametrize("mode", QUICK)
def test_nothing_is_lost_doubled_or_stale(mode, tmp_path):
    outcome = faults.run(mode, tmp_path, lease=1.5, only="|".join(QUICK[mode]))
    assert outcome.injected.total() == len(QUICK[mode])
    assert outcome.breaches == []
    assert all(ledger.stored for ledger in outcome.ledgers)
