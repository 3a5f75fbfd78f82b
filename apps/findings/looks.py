"""What is new to a user. A page only reads the mark; the browser moves it afterwards, so no page waits for a write."""

from datetime import datetime, timedelta

from django.utils import timezone

from apps.accounts.models import User
from apps.findings.models import Look

#: What was new stays marked as new until the user has been away this long.
SITTING = timedelta(minutes=30)
FIRST_LOOK = timedelta(days=7)


def new_since(user: User, study_id: int = 0) -> datetime:
    now, look = timezone.now(), Look.objects.filter(user=user, study_id=study_id).first()
    if look is None:
        return now - FIRST_LOOK
    return look.before if now - look.at < SITTING else look.at


def note_look(user: User, study_id: int, at: datetime) -> None:
    """`at` is when the page was made, so that whatever was raised since is still new."""
    marks = {"before": new_since(user, study_id), "at": min(at, timezone.now())}
    Look.objects.update_or_create(user=user, study_id=study_id, defaults=marks)
