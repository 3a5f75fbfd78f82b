"""Runs a compiled parser in a child process, where a damaged file can't crash or exhaust the portal."""

import os
import pickle
import resource
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from apps.imports import limits
from apps.records.problems import Rejected

T = TypeVar("T")


def isolated(parse: Callable[[], T], failure: str) -> T:
    """Return what `parse` does. If it fails in any way but a refusal of its own, refuse the file with `failure`."""
    receiving, sending = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the child takes no thread's lock
        child = os.fork()
    if not child:
        try:
            os.close(receiving)
            _confine()
            try:
                outcome = parse(), None
            except Rejected as rejected:
                outcome = None, rejected.problems  # type: ignore[assignment]
            with open(sending, "wb") as pipe:
                pickle.dump(outcome, pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(sending)
    with open(receiving, "rb") as answer:
        sent = answer.read()
    if os.waitpid(child, 0)[1]:
        raise limits.refusal(failure)
    result, problems = pickle.loads(sent)
    if problems:
        raise Rejected(*problems)
    return result


def _confine() -> None:
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)  # a parser's last words may quote the file
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(limits.MAX_SECONDS)
    caps = {resource.RLIMIT_CORE: 0}
    with suppress(OSError):  # only Linux caps memory
        inherited = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        caps[resource.RLIMIT_AS] = inherited + limits.MAX_MEMORY
    for kind, cap in caps.items():
        with suppress(ValueError):  # the portal runs under a lower cap already
            resource.setrlimit(kind, (cap, cap))
