import re
import time
from io import StringIO
from urllib.parse import urlsplit

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.management import call_command
from django.test import Client

from apps.accounts import members
from apps.accounts.models import AuditEvent
from tests.cast import api, browser

PASSWORD = "a long enough phrase"


@pytest.fixture
def user(cast):
    cast.cro_editor.set_password(PASSWORD)
    cast.cro_editor.save()
    return cast.cro_editor


def sign_in(user, password=PASSWORD):
    client = Client()
    client.post("/accounts/login/", {"login": user.email, "password": password})
    return client


def is_in(client):
    return client.get("/").status_code == 200


def code(secret, step=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))


def set_up_second_factor(client):
    page = client.get("/accounts/two-factor/totp/activate/", follow=True)
    if "reauthenticate" in page.request["PATH_INFO"]:
        page = client.post(page.redirect_chain[-1][0], {"password": PASSWORD}, follow=True)
    secret = page.context["form"].secret
    client.post("/accounts/two-factor/totp/activate/", {"code": code(secret)})
    return secret


def test_sign_ins_and_failures_are_audited_without_what_was_typed(user):
    assert not is_in(sign_in(user, "wrong"))
    Client().post("/accounts/login/", {"login": "my-password@example.org", "password": "wrong"})
    assert is_in(sign_in(user))
    events = AuditEvent.objects.filter(action__startswith="signin").order_by("id")
    assert [(e.action, e.organization) for e in events] == [
        ("signin.failed", user.organization),
        ("signin.failed", None),
        ("signin", user.organization),
    ]
    assert "my-password" not in str(events.values())


def test_five_failures_lock_out_even_the_right_password(user):
    for _ in range(5):
        sign_in(user, "wrong")
    assert not is_in(sign_in(user))


def test_a_second_factor_takes_a_code_or_a_recovery_code_once(user):
    secret = set_up_second_factor(sign_in(user))
    recovery = Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes()[0]
    outcomes = []
    for attempt in ("000000", code(secret, 1), recovery, recovery):
        client = sign_in(user)
        client.post("/accounts/two-factor/authenticate/", {"code": attempt})
        outcomes.append(is_in(client))
    assert outcomes == [False, True, True, False]


def test_an_organization_can_require_a_second_factor(cast, user):
    client = sign_in(user)
    assert browser(user).post("/people/two-factor/", {"required": "yes"}).status_code == 403
    browser(cast.cro_admin).post("/people/two-factor/", {"required": "yes"})
    assert client.get("/tokens/").url == "/accounts/two-factor/totp/activate/"
    assert is_in(browser(cast.sponsor_viewer))
    set_up_second_factor(client)
    assert is_in(client)
    client.post("/accounts/two-factor/totp/deactivate/")
    assert Authenticator.objects.filter(type="totp").exists()


def test_an_idle_session_ends_and_polling_does_not_keep_it_alive(user, trial, monkeypatch):
    client, start = sign_in(user), time.time()
    statuses = []
    for minutes, headers in ((20, {}), (40, {}), (60, {"HX-Request": "true"}), (75, {})):
        monkeypatch.setattr(time, "time", lambda minutes=minutes: start + minutes * 60)
        statuses.append(client.get(trial.url, headers=headers).status_code)
    assert statuses == [200, 200, 200, 302]


def test_a_busy_session_ends_after_twelve_hours(user, settings, monkeypatch):
    settings.IDLE_SECONDS = 24 * 3600
    client, later = sign_in(user), time.time() + 12 * 3600 + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_in(client)


def test_a_restored_member_does_not_get_an_old_session_back(cast, user):
    client = sign_in(user)
    for active in (False, True):
        members.change_member(actor=cast.cro_admin, member=user, role="editor", all_studies=True, is_active=active)
    assert not is_in(client)


def test_a_password_is_reset_by_a_link_that_works_once(user, mailoutbox):
    old_session, client = sign_in(user), Client()
    for address in (user.email, "nobody@example.org"):
        assert client.post("/accounts/password/reset/", {"email": address}).status_code == 302
    [mail] = mailoutbox
    link = re.search(r"/accounts/password/reset/key/\S+", mail.body)[0]
    client.post(client.get(link).url, {"password1": "another long phrase", "password2": "another long phrase"})
    assert (is_in(old_session), is_in(sign_in(user, "another long phrase"))) == (False, True)
    assert Client().get(link).context["token_fail"]


def test_the_operator_can_let_a_locked_out_person_back_in(user):
    set_up_second_factor(sign_in(user))
    call_command("reset_signin", user.email, remove_second_factor=True, stdout=(printed := StringIO()))
    assert Client().get(urlsplit(printed.getvalue().strip()).path).status_code == 302
    assert is_in(sign_in(user))
    assert AuditEvent.objects.filter(action="factor.removed", actor=None).exists()


def test_downloads_are_audited_without_their_filters(user, trial):
    browser(user).get(f"{trial.url}data/reads.csv?subject=007")
    api(user).get(f"{trial.api_url}reads/")
    event = AuditEvent.objects.get(action="download")
    assert (event.actor, event.study_id, event.summary) == (user, trial.id, "Downloaded data/reads.csv")


def test_pages_carry_a_strict_policy_and_are_not_cached(user):
    headers = browser(user).get("/").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
