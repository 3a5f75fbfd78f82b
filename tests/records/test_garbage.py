import gc
from contextlib import ExitStack

import pytest

from apps.records.garbage import no_collection


def test_overlapping_pauses_leave_the_collector_on(monkeypatch: pytest.MonkeyPatch) -> None:
    """One thread's pause ends just after another thread has found the collector off."""
    first, is_enabled = ExitStack(), gc.isenabled
    first.enter_context(no_collection())

    def look_and_be_overtaken() -> bool:
        seen = is_enabled()
        first.close()
        return seen

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", look_and_be_overtaken)
        with no_collection():
            pass
    is_on = gc.isenabled()
    gc.enable()
    assert is_on
