"""Faults that can't be injected from outside a process."""

import os
import signal
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from celery import signals
from django.apps import AppConfig

#: Added to both halves of each job, so that most faults strike one: before it stores, or before it commits.
LINGER_SECONDS = 0.1


class Hooks(AppConfig):
    name = "tests.stress"

    def ready(self):
        from apps.jobs.queue import KINDS

        KINDS.update({name: replace(kind, prepare=partial(prepare, kind)) for name, kind in KINDS.items()})
        signals.after_task_publish.connect(deliver_again)


def prepare(kind, job):
    from apps.studies.models import Study

    code = Study.objects.filter(pk=job.study_id).values_list("code", flat=True).first() or ""
    if code.startswith(f"raise-{kind.name}"):
        raise RuntimeError("zzsubject")
    if code.startswith(f"die-{kind.name}"):
        os.kill(os.getpid(), signal.SIGKILL)
    publish = kind.prepare(job)
    time.sleep(LINGER_SECONDS)
    return lambda: (publish(), time.sleep(LINGER_SECONDS))


def deliver_again(headers, routing_key, **kwargs):
    from apps.jobs.tasks import work

    if Path(os.environ["DUPLICATES_FLAG"]).exists() and "copy" not in headers:
        work.apply_async((routing_key,), queue=routing_key, task_id=headers["id"], headers={"copy": True})
