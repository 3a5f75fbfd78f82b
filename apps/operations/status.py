"""How the queues and the workers are doing. Site administrators may not see studies, so it names them only by id."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import connection
from django.db.models import Count, Min, Q
from django.db.models.functions import Now
from django.template.defaultfilters import pluralize
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.jobs import runner
from apps.jobs.heartbeats import SILENT_AFTER
from apps.jobs.models import Heartbeat, Job
from apps.jobs.queue import QUEUES
from apps.jobs.worker import SCHEDULER

LATE_SECONDS = 300
MAX_FAILURES = 100


@dataclass(frozen=True)
class Queue:
    name: str
    workers: int
    running: int
    waiting: int
    oldest_seconds: int | None


@dataclass(frozen=True)
class Worker:
    process: str
    role: str
    started_at: datetime
    seen_at: datetime
    alive: bool


def report() -> dict[str, Any]:
    beats = Heartbeat.objects.annotate(alive=Q(seen_at__gt=Now() - SILENT_AFTER)).order_by("-alive", "role", "process")
    workers = [Worker(**row) for row in beats.values()]
    roles = [worker.role for worker in workers if worker.alive]
    queues = [_queue(name, roles.count(name)) for name in QUEUES]
    failed = Job.objects.exclude(failed_at=None).order_by("-failed_at")
    broker = _broker()

    problems = [f"No worker serves the {queue.name} queue." for queue in queues if not queue.workers]
    problems += [
        f"A job has been in the {queue.name} queue for {queue.oldest_seconds // 60} minutes."
        for queue in queues
        if queue.oldest_seconds and queue.oldest_seconds > LATE_SECONDS
    ]
    if settings.REDIS_URL and SCHEDULER not in roles:
        problems.append("The scheduler isn't running, so results won't follow the date or an upgrade.")
    if broker == "unreachable":
        problems.append("Redis isn't answering. Work goes on, and starts up to a second later.")
    if recent := failed.filter(failed_at__gt=timezone.now() - timedelta(days=1)).count():
        problems.append(f"{recent:,} job{pluralize(recent)} failed in the last 24 hours.")
    return {
        "ok": not problems,
        "problems": problems,
        "version": version("metrics-portal"),
        "database": connection.display_name,
        "broker": broker,
        "queues": queues,
        "workers": workers,
        "failed": list(failed[:MAX_FAILURES]),
    }


def _queue(name: str, workers: int) -> Queue:
    owed = runner.waiting().filter(queue=name).aggregate(count=Count("id"), oldest=Min("created_at"))
    running = runner.heads().filter(runner.is_leased(), queue=name).count()
    age = owed["oldest"] and max(0, int((timezone.now() - owed["oldest"]).total_seconds()))
    return Queue(name, workers, running, max(0, owed["count"] - running), age)


def _broker() -> str:
    if not settings.REDIS_URL:
        return "none"
    try:
        with current_app.connection_for_write(
            transport_options={"socket_timeout": 0.3, "socket_connect_timeout": 0.3}
        ) as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return "unreachable"
    return "reachable"
