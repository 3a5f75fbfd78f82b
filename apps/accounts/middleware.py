"""Rules that hold on every request of someone who is signed in."""

import time
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts import audit
from apps.accounts.models import User
from apps.accounts.signin import SIGNED_IN_AT, lacks_second_factor

View = Callable[[HttpRequest], HttpResponseBase]


def idle_timeout(get_response: View) -> View:
    """The time of the last request rides in a cookie signed for this session, so that no page waits on a write."""
    cookie = f"{settings.SESSION_COOKIE_NAME}_seen"

    def middleware(request: HttpRequest) -> HttpResponseBase:
        polling = "HX-Request" in request.headers and request.method == "GET"
        if request.user.is_authenticated:
            seen = request.get_signed_cookie(cookie, "0", salt=request.session.session_key or "")
            started = request.session.get(SIGNED_IN_AT, 0)
            if time.time() - max(float(seen or 0), started) > settings.IDLE_SECONDS:
                logout(request)
                messages.info(request, f"You were signed out after {settings.IDLE_SECONDS // 60} idle minutes.")
            elif time.time() - started > settings.SESSION_COOKIE_AGE:  # Django counts from the session's last write
                logout(request)
                messages.info(request, f"You were signed out after {settings.SESSION_COOKIE_AGE // 3600} hours.")
        if not request.user.is_authenticated:
            return HttpResponseClientRefresh() if polling else get_response(request)
        response = get_response(request)
        if not polling and request.session.session_key:
            options = {"httponly": True, "samesite": "Lax", "secure": settings.SESSION_COOKIE_SECURE}
            response.set_signed_cookie(cookie, str(time.time()), salt=request.session.session_key, **options)
        return response

    return middleware


def second_factor(get_response: View) -> View:
    """Where the organization requires a second factor, someone without one can do nothing but set it up."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        user = request.user
        if isinstance(user, User) and not request.path.startswith("/accounts/") and lacks_second_factor(user):
            messages.info(request, f"{user.organization} requires two-factor sign-in. Set it up to go on.")
            return redirect("mfa_activate_totp")
        return get_response(request)

    return middleware


def audit_downloads(get_response: View) -> View:
    """Every file that leaves the portal is in the audit trail, without each view having to remember."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        user, match = request.user, request.resolver_match
        if response.get("Content-Disposition", "").startswith("attachment") and isinstance(user, User) and match:
            # Not the file's name or the query: either could hold a subject, and blinded users read the trail.
            study_id = match.kwargs.get("study_id") or getattr(response, "study_id", None)
            what = request.path.partition(f"/{study_id}/")[2] or request.path
            audit.record(user, "download", f"Downloaded {what}", organization=user.organization, study_id=study_id)
        return response

    return middleware
