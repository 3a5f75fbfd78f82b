"""Peak resident memory of the portal that a benchmark started or, with none, of the benchmark. It needs Linux."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _descendants(process: str) -> Iterator[Path]:
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if status.read_text().rpartition(")")[2].split()[1] == process:
                if (status.parent / "comm").read_text().startswith("metrics-portal"):
                    yield status.parent
                yield from _descendants(status.parent.name)


def peak_megabytes(process: int | None = None) -> float:
    """The most that this process, or else any one of them, has held since the last call."""
    peak = 0
    folders = [Path("/proc", str(process))] if process else list(_descendants(str(os.getpid())))
    for folder in folders or [Path("/proc/self")]:
        with suppress(OSError):
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text()))])
            (folder / "clear_refs").write_text("5")
    return peak / 1024
