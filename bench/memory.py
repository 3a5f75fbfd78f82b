"""Peak resident memory of the benchmark's process and of the portal processes that it started. It needs Linux."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _family(process: str) -> Iterator[Path]:
    folder = Path("/proc", process)
    with suppress(OSError):
        if b"postgres" not in (folder / "comm").read_bytes():
            yield folder
        for status in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if status.read_text().rpartition(")")[2].split()[1] == process:
                    yield from _family(status.parent.name)


def peak_megabytes() -> float:
    """The most that any one of them has held since the last call."""
    peak = 0
    for folder in _family(str(os.getpid())):
        with suppress(OSError):
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text()))])
            (folder / "clear_refs").write_text("5")
    return peak / 1024
