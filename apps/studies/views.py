"""Pages about who can reach which study: an organization's people, API tokens, and a study's access."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts import invitations, members, tokens
from apps.accounts.forms import posted, refusals_on
from apps.accounts.models import AuditEvent, Invitation, Token, unexpired
from apps.accounts.permissions import administered_by, signed_in
from apps.accounts.signin import second_factors
from apps.accounts.views import show_invitation
from apps.studies import grants
from apps.studies.access import Access, study_view, unblinded_by_default, visible_studies
from apps.studies.forms import InviteForm, MemberForm, ReasonForm, ServiceAccountForm, TokenForm
from apps.studies.models import Listing


def people(request: HttpRequest) -> HttpResponse:
    organization = administered_by(signed_in(request))
    context = {
        "organization": organization,
        "members": organization.members.order_by("-is_active", "is_service", "name", "email"),
        "with_second_factor": set(
            second_factors().filter(user__organization=organization).values_list("user", flat=True)
        ),
        "invitations": Invitation.objects.filter(unexpired(), organization=organization).order_by("email"),
    }
    return render(request, "studies/people.html", context)


def invite(request: HttpRequest) -> HttpResponse:
    actor = signed_in(request)
    organization = administered_by(actor)
    form = InviteForm(posted(request), actor)
    if form.is_valid():
        with refusals_on(form):
            study_ids = [study.pk for study in form.cleaned_data.pop("studies")]
            path = invitations.invite(actor=actor, organization=organization, study_ids=study_ids, **form.cleaned_data)
            return show_invitation(request, form.cleaned_data["email"], path, "people")
    return render(request, "form_page.html", {"form": form, "title": "Invite a person", "submit": "Create the link"})


@require_POST
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    actor = signed_in(request)
    invitation = get_object_or_404(Invitation, pk=invitation_id, organization=administered_by(actor))
    invitations.revoke(actor=actor, invitation=invitation)
    messages.success(request, f"The link for {invitation.email} no longer works.")
    return redirect("people")


def add_service_account(request: HttpRequest) -> HttpResponse:
    actor = signed_in(request)
    administered_by(actor)
    form = ServiceAccountForm(posted(request), actor)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            studies = form.cleaned_data.pop("studies")
            account = members.add_service_account(actor=actor, **form.cleaned_data)
            grants.list_studies(actor=actor, member=account, studies=studies)
            messages.success(request, f"Added {account}. Now create a token that acts as it.")
            return redirect("tokens")
    return render(request, "form_page.html", {"form": form, "title": "Add a service account", "submit": "Add"})


def member(request: HttpRequest, member_id: int) -> HttpResponse:
    actor = signed_in(request)
    account = get_object_or_404(administered_by(actor).members, pk=member_id)
    initial = {
        "role": account.role,
        "all_studies": account.all_studies,
        "is_active": account.is_active,
        "studies": Listing.objects.filter(user=account).values_list("study", flat=True),
    }
    form = MemberForm(posted(request), actor, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            grants.change_access(actor=actor, member=account, **form.cleaned_data)
            messages.success(request, f"Saved {account}.")
            return redirect("portfolio" if account == actor else "people")
    return render(request, "form_page.html", {"form": form, "title": f"Access of {account}", "submit": "Save"})


def api_tokens(request: HttpRequest) -> HttpResponse:
    actor = signed_in(request)
    form, secret = TokenForm(posted(request), actor), None
    if form.is_valid():
        study = form.cleaned_data.pop("study")
        secret = tokens.add_token(actor=actor, study_id=study and study.pk, **form.cleaned_data)
        form = TokenForm(None, actor)
    held = Token.objects.filter(user__in=tokens.accounts_of(actor)).select_related("user", "created_by")
    codes = dict(visible_studies(actor).values_list("pk", "code"))
    rows = [(token, codes.get(token.study_id or 0, "One study")) for token in held.order_by("-created_at")]
    return render(request, "studies/tokens.html", {"form": form, "secret": secret, "tokens": rows})


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    actor = signed_in(request)
    token = get_object_or_404(Token, pk=token_id, user__in=tokens.accounts_of(actor))
    tokens.revoke_token(actor=actor, token=token)
    messages.success(request, f"Revoked “{token.name}”.")
    return redirect("tokens")


@study_view
def study_access(request: HttpRequest, access: Access) -> HttpResponse:
    """Those who unblind see both parties' people; everyone else sees their own organization's."""
    listed = grants.people_of(access.study)
    events = AuditEvent.objects.filter(study_id=access.study.pk).exclude(action="download").select_related("actor")
    if not access.can_unblind:
        listed = listed.filter(organization=access.user.organization_id)
    context = {
        "access": access,
        "people": [(person, unblinded_by_default(person, access.study)) for person in listed],
        "page": Paginator(events, 50).get_page(request.GET.get("page")),
    }
    return render(request, "studies/access.html", context)


@study_view
def blinding(request: HttpRequest, access: Access, member_id: int | None = None) -> HttpResponse:
    """Unblind one person or open the study, or take that back. The form says which, so a resend changes nothing."""
    access.require_unblinder()
    person = member_id and get_object_or_404(grants.people_of(access.study), pk=member_id)
    unblind = request.GET.get("to") != "blinded"
    form = ReasonForm(posted(request))
    if form.is_valid():
        if person:
            grants.set_unblinded(access=access, person=person, unblinded=unblind, **form.cleaned_data)
        else:
            grants.set_open(access=access, is_open=unblind, **form.cleaned_data)
        return redirect("study-access", access.study.pk)
    who = person or "everyone on this study"
    lead = "They will see subjects, reads, readers' names and response distributions."
    if person and person.is_service:
        lead += f" Any admin of {person.organization} can create its tokens"
        own = person.organization_id == access.study.manager_id
        lead += "." if own else ", so a token stays blinded unless you also unblind the admin who created it."
    context = {
        "access": access,
        "form": form,
        "title": f"Unblind {who}" if unblind else f"Restore blinding for {person or 'this study'}",
        "lead": lead if unblind else "",
        "submit": "Unblind" if unblind else "Restore blinding",
    }
    return render(request, "form_page.html", context)
