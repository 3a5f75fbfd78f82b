"""A disk that can be filled without touching the machine's own."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

from tests.deployments import scratch


@contextmanager
def small_disk():
    """A 1 GB tmpfs where we may mount one, and otherwise a plain folder."""
    with scratch() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=1g,mode=755", "tmpfs", folder]
        mounted = subprocess.run(mount, capture_output=True).returncode == 0
        try:
            yield folder
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(portal):
    if not portal.disk.is_mount():
        _limit_files(portal, 0)
        yield
        _limit_files(portal, "unlimited")
        return
    ballast = portal.disk / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, max(1, shutil.disk_usage(portal.disk).free - 2**24))
        file.seek(0, os.SEEK_END)
        for _ in range(2**12):
            file.write(bytes(2**16))
    yield
    ballast.unlink()


def _limit_files(portal, size):
    """With no disk of our own, a limit on file size makes every write fail instead."""
    for pid in portal.pids():
        with suppress(FileNotFoundError):
            limit = ["prlimit", f"--pid={pid}", f"--fsize={size}:"]
            subprocess.run(limit, user=os.stat(f"/proc/{pid}").st_uid, stderr=subprocess.DEVNULL)
