"""Puts sign-ins, failures and changes of credentials in the audit trail."""

import time
from functools import partial
from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.socialaccount import signals as social
from django.contrib.auth import signals as auth
from django.http import HttpRequest

from apps.accounts import audit
from apps.accounts.models import User
from apps.accounts.signin import SIGNED_IN_AT

_EVENTS = [
    (auth.user_logged_in, "signin", "Signed in"),
    (auth.user_logged_out, "signout", "Signed out"),
    (account.password_set, "password.set", "Set a password"),
    (account.password_changed, "password.changed", "Changed their password"),
    (account.password_reset, "password.reset", "Set a password through a link"),
    (mfa.authenticator_added, "factor.added", "Added a second factor"),
    (mfa.authenticator_removed, "factor.removed", "Removed a second factor"),
    (mfa.authenticator_reset, "factor.reset", "Replaced their recovery codes"),
    (mfa.authentication_failed, "signin.failed", "Gave a wrong two-factor code"),
    (social.social_account_added, "identity.added", "Connected a single sign-on identity"),
    (social.social_account_removed, "identity.removed", "Disconnected a single sign-on identity"),
]


def connect() -> None:
    for signal, action, summary in _EVENTS:
        signal.connect(partial(_record, action, summary), weak=False, dispatch_uid=action + summary)
    auth.user_logged_in.connect(_start_idle_clock)
    auth.user_login_failed.connect(_record_failure)


def _record(action: str, summary: str, request: HttpRequest, user: Any = None, **kwargs: Any) -> None:
    user = user or getattr(request, "user", None)
    if isinstance(user, User):
        audit.record(user, action, summary, organization=user.organization)


def _start_idle_clock(request: HttpRequest, **kwargs: Any) -> None:
    request.session[SIGNED_IN_AT] = time.time()


def _record_failure(credentials: dict[str, str], **kwargs: Any) -> None:
    # An unknown address is not kept: people type their password into that box.
    user = User.objects.filter(email=credentials.get("email", "").lower()).first()
    summary = f"A sign-in as {user.email if user else 'an unknown address'} failed"
    audit.record(user, "signin.failed", summary, organization=user.organization if user else None)
