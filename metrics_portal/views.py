from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from apps.jobs.models import Job


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Job.objects.exists()
    except DatabaseError:
        return HttpResponse("database unavailable\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def mode(request: HttpRequest) -> dict[str, bool]:
    return {"demo": settings.DEMO, "sends_email": "dummy" not in settings.EMAIL_BACKEND}
