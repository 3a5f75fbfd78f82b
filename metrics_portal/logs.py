"""Log lines that say what happened and where, and never quote a request, a row or a secret.

Anything that could is left out rather than scrubbed: an exception's message, a request's path, and the text that is
filled into a message. Only the job runner and the server, which never handle a row, have theirs passed on whole.
"""

import json
import logging
import re
import sys
import threading
import traceback
import warnings
from datetime import UTC, datetime
from numbers import Number
from typing import Any

from apps.jobs.origin import request_id

TRUSTED = ("apps.jobs.", "metrics_portal.")
#: Their fixed wording is safe. Gunicorn quotes a request only after a colon.
PLAIN = ("apps.", "gunicorn.", "celery.worker.")
PLACEHOLDER = re.compile(r"%(\(\w+\))?[-#0 +.\d]*[a-z]")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(describe(record), default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = describe(record)
        head = [entry.pop(name) for name in ("time", "level", "logger", "message")]
        errors = [line for error in entry.pop("errors", []) for line in (error["type"], *error["frames"])]
        return "\n  ".join([" ".join([*head, *(f"{name}={value}" for name, value in entry.items())]), *errors])


def has_error(record: logging.LogRecord) -> bool:
    return bool(record.exc_info)


def describe(record: logging.LogRecord) -> dict[str, Any]:
    trusted = record.name.startswith(TRUSTED)
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": record.getMessage() if trusted else _bare_message(record),
        "pid": record.process,
        "request_id": request_id.get(),
        **(getattr(record, "facts", {}) if trusted else {"source": f"{record.module}:{record.lineno}"}),
        "errors": _errors(record.exc_info[1] if record.exc_info else None),
    }
    return {name: value for name, value in entry.items() if value not in (None, "", [])}


def _bare_message(record: logging.LogRecord) -> str:
    if record.name == "django.request":
        return "The request failed"
    if record.name.startswith("django.security."):
        return "The request was refused"
    if record.args:
        values = iter(record.args if isinstance(record.args, tuple) else ())
        return PLACEHOLDER.sub(
            lambda _: str(v) if isinstance(v := next(values, None), Number) else "…", str(record.msg)
        )
    # With no arguments it may have been put together beforehand.
    return str(record.msg).partition(": ")[0] if record.name.startswith(PLAIN) else "…"


def _errors(error: BaseException | None) -> list[dict[str, Any]]:
    """The error and those that led to it, each as its class, its code if it has one, and its stack."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [{"type": _name(link), "frames": _frames(link)} for link in chain]


def _name(error: BaseException) -> str:
    codes = (getattr(error, name, None) for name in ("sqlstate", "sqlite_errorname", "errno"))
    return " ".join([f"{type(error).__module__}.{type(error).__qualname__}", *(f"[{code}]" for code in codes if code)])


def _frames(error: BaseException) -> list[str]:
    return [
        f"{frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]


def capture_the_rest() -> None:
    """Send warnings and uncaught errors to the log too. Python would print their messages."""

    def uncaught(kind: type[BaseException], error: BaseException | None, *rest: object) -> None:
        logging.getLogger(__name__).critical("Uncaught error", exc_info=error)

    def warned(message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: object) -> None:
        logging.getLogger(__name__).warning("%s at %s:%s", category.__name__, filename, lineno)

    warnings.showwarning = warned  # type: ignore[assignment]
    sys.excepthook = uncaught
    threading.excepthook = lambda failure: uncaught(failure.exc_type, failure.exc_value)
