"""The weekly e-mail. Mail leaves the portal's control, so everyone gets the blinded wording, and no notes."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core import mail
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.template.loader import render_to_string
from django.utils import timezone

from apps.accounts.models import User
from apps.findings import reading
from apps.findings.models import Flag, Subscription
from apps.jobs.models import Job
from apps.jobs.queue import BACKGROUND, enqueue

JOB = "digest"
LISTED = 25
SMTP_SECONDS = 10
RETRY_FAILED_AFTER = timedelta(hours=6)


def can_send() -> bool:
    return "dummy" not in settings.EMAIL_BACKEND


def compose(user: User, since: datetime) -> tuple[str, str]:
    """The subject, which holds nobody's text, and the body."""
    live = reading.flags_across(user).filter(reading.LIVE)
    new = live.filter(reading.WAITING, raised_at__gt=since)
    context: dict[str, Any] = {
        "since": since,
        "live": live.count(),
        "studies": live.values("study").distinct().count(),
        "new": _section(new),
        "owned": _section(live.filter(finding__owner=user)),
        "site": settings.LINK_URL,
    }
    subject = f"Imaging metrics this week: {context['new']['count']} new, {context['live']} not closed"
    return subject, render_to_string("findings/digest.txt", context)


def _section(flags: QuerySet[Flag]) -> dict[str, Any]:
    blinded = Flag.objects.filter(finding=OuterRef("finding"), blinded=True).exclude(level="")
    listed = list(reading.worst_first(flags).annotate(safe_sentence=Subquery(blinded.values("sentence")))[:LISTED])
    count = flags.count()
    return {"flags": listed, "count": count, "more": count - len(listed)}


def _due() -> QuerySet[Subscription]:
    now = timezone.now()
    monday = (now - timedelta(days=now.weekday())).replace(hour=6, minute=0, second=0, microsecond=0)
    latest = monday if monday <= now else monday - timedelta(weeks=1)
    return Subscription.objects.filter(covered_until__lt=latest, user__is_active=True).select_related("user")


def sweep() -> None:
    if not can_send():
        return
    recent = timezone.now() - RETRY_FAILED_AFTER
    asked = set(Job.objects.filter(kind=JOB).exclude(failed_at__lt=recent).values_list("key", flat=True))
    for key in {str(subscription.pk) for subscription in _due()} - asked:
        with transaction.atomic():
            enqueue(JOB, None, key, BACKGROUND)


def prepare(job: Job) -> Callable[[], None]:
    now, due = timezone.now(), _due().filter(pk=int(job.key))
    for subscription in due:
        subject, body = compose(subscription.user, subscription.covered_until)
        server = mail.get_connection(timeout=SMTP_SECONDS)
        mail.send_mail(subject, body, None, [subscription.user.email], connection=server)

    def mark_sent() -> None:
        due.update(covered_until=now)

    return mark_sent
