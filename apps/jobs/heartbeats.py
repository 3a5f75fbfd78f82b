"""Signs of life from the workers and the scheduler: a row for the status page, and a file for a container's check."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import Error
from django.db.models.functions import Now

from apps.jobs.models import Heartbeat
from apps.jobs.tasks import surviving

SECONDS = 10
#: It allows for a beat that waits behind a large import on SQLite.
SILENT_AFTER = timedelta(seconds=45)


def beat(process: str, role: str) -> None:
    if not Heartbeat.objects.filter(process=process).update(role=role, seen_at=Now()):
        Heartbeat.objects.create(process=process, role=role, started_at=Now(), seen_at=Now())
    (settings.DATA_DIR / "heartbeat").touch()


@contextmanager
def beating(role: str) -> Iterator[None]:
    process, done = f"{socket.gethostname()}:{os.getpid()}", threading.Event()

    def keep_beating() -> None:
        while not done.is_set():
            with surviving("The heartbeat"):
                beat(process, role)
            done.wait(SECONDS)

    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(Error):
            Heartbeat.objects.filter(process=process).delete()
