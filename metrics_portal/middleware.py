import logging
import re
import time
import uuid
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from apps.jobs.origin import serving

View = Callable[[HttpRequest], HttpResponse]
logger = logging.getLogger("metrics_portal.requests")
#: A proxy's own id is kept, if it looks like nothing else: nginx's 32 hex digits, or a UUID.
REQUEST_ID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def no_store(get_response: View) -> View:
    """Keep study data out of proxies, and out of the browser's cache after sign-out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def log_requests(get_response: View) -> View:
    """Give each request an id, and log it by its route. Its path and query may hold a subject or a secret link."""

    def middleware(request: HttpRequest) -> HttpResponse:
        given, began = request.headers.get("X-Request-ID", ""), time.monotonic()
        request_id = given if REQUEST_ID.fullmatch(given) else uuid.uuid4().hex
        with serving(request_id):
            response = get_response(request)
            response.headers["X-Request-ID"] = request_id
            match = request.resolver_match
            facts = {
                "method": request.method if request.method in METHODS else "other",
                "route": match and f"/{match.route}",
                "study": match and match.kwargs.get("study_id"),
                "user": _user_id(request),
                "status": response.status_code,
                "ms": round((time.monotonic() - began) * 1000),
            }
            logger.info("Request", extra={"facts": facts})
        return response

    return middleware


def _user_id(request: HttpRequest) -> int | None:
    """Only of a user who is already loaded. Loading one could fail along with the request."""
    user = getattr(request, "user", None)
    return getattr(getattr(user, "_wrapped", user), "pk", None)
