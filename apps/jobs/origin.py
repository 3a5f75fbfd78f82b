"""The request behind the current work. Its id follows a job into the worker's log."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

request_id: ContextVar[str] = ContextVar("request_id", default="")


@contextmanager
def serving(request: str) -> Iterator[None]:
    token = request_id.set(request)
    try:
        yield
    finally:
        request_id.reset(token)
