import sys

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from apps.jobs.origin import request_id
from apps.jobs.outages import is_outage
from apps.records.problems import problem

OUTAGE = (
    "The portal's database or disk is unavailable. Try again in a moment; rows that are sent twice are stored once."
)
FAULT = "The portal failed. This is our fault, not yours. Try again, and tell your site administrator if it stays."


def server_error(request: HttpRequest) -> HttpResponse:
    """An outage is a 503, which tells a client to try again. Nothing here may touch the database."""
    outage = is_outage(sys.exception())
    status, message, headers = (503, OUTAGE, {"Retry-After": "5"}) if outage else (500, FAULT, {})
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"errors": [problem(message)._asdict()]}, status=status, headers=headers)
    page = render_to_string(f"{status}.html", {"request_id": request_id.get()})
    return HttpResponse(page, status=status, headers=headers)


def mode(request: HttpRequest) -> dict[str, bool]:
    return {"demo": settings.DEMO, "sends_email": "dummy" not in settings.EMAIL_BACKEND}
