"""Invitations, roles, tokens and partnerships, through their pages."""

from datetime import timedelta
from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from apps.accounts import invitations, members, tokens
from apps.accounts.models import AuditEvent, Invitation, Organization, Token, User
from apps.studies.access import visible_studies
from tests.cast import Trial, api, browser, person

PASSWORD = "a long enough phrase"
JOINING = {"name": "New colleague", "password": PASSWORD, "password_again": PASSWORD}


def invite(admin, email="new@example.org", **fields):
    reply = browser(admin).post(
        "/people/invite/", {"email": email, "role": "editor", **(fields or {"all_studies": "on"})}
    )
    return urlsplit(reply.context["link"]).path


def actions():
    return set(AuditEvent.objects.values_list("action", flat=True))


def test_an_invitation_creates_one_account_with_the_listed_studies(cast, trial):
    Trial(cast.cro_editor, cast.sponsor, "OTHER")
    link = invite(cast.cro_admin, "New@Example.org", studies=[trial.id])
    assert Client().post(link, JOINING).status_code == 302
    user = User.objects.get(email="new@example.org")
    assert (user.organization, user.role, user.check_password(PASSWORD)) == (cast.cro, "editor", True)
    assert [study.pk for study in visible_studies(user)] == [trial.id]
    assert Client().post(link, JOINING).status_code == 404
    assert {"invitation.added", "member.added", "access.changed"} <= actions()


def test_an_invitation_expires_and_is_not_stored(cast):
    link = invite(cast.cro_admin)
    assert link.split("/")[2] not in str(Invitation.objects.values().get())
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(link).status_code == 404


def test_an_invitation_never_sets_an_existing_accounts_password(cast):
    assert "already has" in Client().post(invite(cast.rival, cast.cro_admin.email), JOINING).text
    cast.cro_admin.refresh_from_db()
    assert (cast.cro_admin.organization, cast.cro_admin.has_usable_password()) == (cast.cro, False)


def test_a_weak_password_leaves_the_link_unused(cast):
    link = invite(cast.cro_admin)
    assert (
        "password"
        in Client().post(link, {**JOINING, "password": "short", "password_again": "short"}).context["form"].errors
    )
    assert Client().get(link).status_code == 200


def test_the_setup_link_works_once(db):
    stale, link = invitations.setup_path(), invitations.setup_path()
    assert Client().get(stale).status_code == 404
    Client().post(link, {**JOINING, "email": "first@example.org", "organization": "Core lab", "kind": "cro"})
    first = User.objects.get()
    assert (first.is_site_admin, first.is_admin, first.organization.name) == (True, True, "Core lab")
    assert invitations.setup_path() is None


def test_a_site_administrator_invites_only_a_first_admin(cast):
    site = browser(cast.site_admin)
    assert site.post(f"/site/{cast.cro.pk}/", {"email": "me@example.org"}).status_code == 403
    links = [site.post(f"/site/{cast.rival_sponsor.pk}/", {"email": f"{n}@example.org"}).context["link"] for n in "ab"]
    assert [Client().post(urlsplit(link).path, JOINING).status_code for link in links] == [302, 404]


def test_only_partners_share_a_study(cast):
    body = {"code": "X", "title": "X", "sponsor": "Rival sponsor"}
    assert api(cast.cro_editor).post("/api/v1/studies/", body).status_code == 400
    assert (
        browser(cast.cro_admin).post(f"/site/{cast.cro.pk}/", {"partners": [cast.rival_sponsor.pk]}).status_code == 403
    )
    browser(cast.site_admin).post(f"/site/{cast.cro.pk}/", {"partners": [cast.rival_sponsor.pk]})
    assert api(cast.cro_editor).post("/api/v1/studies/", body).status_code == 201
    assert {"partnership.added", "partnership.ended"} <= actions()


def test_removing_a_member_ends_their_session_and_tokens_at_once(cast):
    session, token = browser(cast.cro_editor), api(cast.cro_editor)
    assert (session.get("/").status_code, token.get("/api/v1/studies/").status_code) == (200, 200)
    browser(cast.cro_admin).post(f"/people/{cast.cro_editor.pk}/", {"role": "editor", "all_studies": "on"})
    assert (session.get("/").status_code, token.get("/api/v1/studies/").status_code) == (302, 401)
    assert "member.removed" in actions()


def test_an_organization_keeps_an_admin_and_others_cannot_manage_people(cast):
    change = {"role": "viewer", "all_studies": "on", "is_active": "on"}
    assert "needs an admin" in browser(cast.cro_admin).post(f"/people/{cast.cro_admin.pk}/", change).text
    assert browser(cast.cro_editor).post(f"/people/{cast.cro_admin.pk}/", change).status_code == 403
    assert browser(cast.rival).post(f"/people/{cast.cro_editor.pk}/", change).status_code == 404
    assert User.objects.get(pk=cast.cro_admin.pk).is_admin


def test_an_admin_makes_tokens_for_service_accounts_but_not_for_people(cast, trial):
    admin = browser(cast.cro_admin)
    assert "user" in admin.post("/tokens/", {"name": "Mine", "user": cast.cro_editor.pk}).context["form"].errors
    admin.post("/people/service-account/", {"name": "EDC", "role": "editor", "all_studies": "on"})
    form = {"name": "Feed", "user": User.objects.get(is_service=True).pk, "read_only": "on", "days": 30}
    secret = admin.post("/tokens/", form).context["secret"]
    assert secret not in str(Token.objects.values().get())
    edc = APIClient(headers={"Authorization": f"Bearer {secret}"})
    assert edc.get(f"{trial.api_url}reads/").status_code == 200
    assert edc.post(f"{trial.api_url}modalities/", {"rows": [{"modality": "CT"}]}, "json").status_code == 403
    admin.post(f"/tokens/{Token.objects.get().pk}/revoke/")
    assert edc.get(f"{trial.api_url}reads/").status_code == 401
    assert {"token.added", "token.revoked"} <= actions()


def test_an_expired_token_is_refused(cast):
    client = api(cast.cro_editor, days=1)
    Token.objects.update(expires_at=timezone.now())
    assert client.get("/api/v1/studies/").status_code == 401


def test_the_commands_lead_to_a_password_and_a_sign_in(db):
    call_command("add_organization", "Sponsor", kind="sponsor", stdout=StringIO())
    call_command("add_organization", "CRO", kind="cro", partner=["sponsor"], stdout=StringIO())
    assert Organization.objects.get(name="CRO").partners.get().name == "Sponsor"
    with pytest.raises(CommandError, match="has that name"):
        call_command("add_organization", "cro", kind="cro")
    call_command("add_user", "a@example.org", organization="CRO", role="admin", stdout=(printed := StringIO()))
    client = Client()
    form_url = client.get(urlsplit(printed.getvalue().strip()).path).url
    client.post(form_url, {"password1": PASSWORD, "password2": PASSWORD})
    assert client.post("/accounts/login/", {"login": "A@example.org", "password": PASSWORD}).url == "/"


def test_a_site_administrator_cannot_join_an_organization_that_has_only_editors(cast):
    person(cast.rival_sponsor, "editor")
    reply = browser(cast.site_admin).post(f"/site/{cast.rival_sponsor.pk}/", {"email": "me@example.org"})
    assert (reply.status_code, Invitation.objects.count()) == (403, 0)


def unblind(trial, admin, *people):
    for one in people:
        browser(admin).post(f"{trial.url}access/{one.pk}/", {"reason": "Safety review"})


def service_client(admin):
    account = members.add_service_account(actor=admin, name="Feed", role="editor", all_studies=True)
    secret = tokens.add_token(actor=admin, user=account, name="Feed")
    return account, APIClient(headers={"Authorization": f"Bearer {secret}"})


def test_a_blinded_admin_gains_nothing_through_an_unblinded_service_account(cast, trial):
    account, client = service_client(cast.sponsor_admin)
    statuses = []
    for one in (account, cast.sponsor_admin):
        unblind(trial, cast.cro_admin, one)
        statuses.append(client.get(f"{trial.api_url}reads/").status_code)
    assert statuses == [403, 200]


def test_a_managing_sponsor_can_unblind_its_feed_alone(cast):
    hosted = Trial(cast.sponsor_admin, cast.cro)
    account, client = service_client(cast.sponsor_admin)
    unblind(hosted, cast.sponsor_admin, account)
    assert (client.get(f"{hosted.api_url}reads/").status_code, hosted.access().unblinded) == (200, False)


@pytest.mark.parametrize("losing", ["is_active", "all_studies"])
def test_an_unblinding_does_not_come_back_with_the_access(cast, trial, losing):
    unblind(trial, cast.cro_admin, cast.sponsor_viewer)
    admin, url = browser(cast.sponsor_admin), f"/people/{cast.sponsor_viewer.pk}/"
    standing = {"role": "editor", "all_studies": "on", "is_active": "on"}
    admin.post(url, standing)
    assert trial.access(cast.sponsor_viewer).unblinded
    admin.post(url, {**standing, losing: ""})
    admin.post(url, standing)
    assert not trial.access(cast.sponsor_viewer).unblinded
    assert "person.blinded" in actions()
