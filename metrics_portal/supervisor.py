"""Keeps the web server and the workers of `serve` running, each in a process of its own."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.db import connections

from metrics_portal.logs import capture_the_rest

logger = logging.getLogger(__name__)
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
GRACE_SECONDS = 5


def supervise(parts: Mapping[str, Callable[[], None]]) -> None:
    """Run each part until told to stop, starting it again if it dies."""
    # Forking shares the loaded libraries, so a part starts in milliseconds. It must not share a connection.
    connections.close_all()
    gc.freeze()
    capture_the_rest()
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    children = {name: _start(name, part) for name, part in parts.items()}
    while not stopping.is_set():
        wait([child.sentinel for child in children.values()], timeout=0.2)
        for name, child in children.items():
            if not child.is_alive() and not stopping.wait(0.5):
                logger.warning("%s ended with code %s; starting it again", name, child.exitcode)
                children[name] = _start(name, parts[name])
    for child in children.values():
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children.values():
        child.join(max(0, deadline - time.monotonic()))
        child.kill()


def _start(name: str, part: Callable[[], None]) -> BaseProcess:
    child = multiprocessing.get_context("fork").Process(target=_run, args=(part, os.getpid()), name=name)
    child.start()
    return child


def _run(part: Callable[[], None], supervisor: int) -> None:
    def end_with_supervisor() -> None:
        while os.getppid() == supervisor:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=end_with_supervisor, daemon=True).start()
    try:
        part()
    except Exception:
        logger.exception("A part of the portal crashed")  # multiprocessing would print the error's message
        sys.exit(1)
