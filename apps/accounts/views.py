"""Joining the portal, and the site administrator's pages."""

from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts import invitations, organizations
from apps.accounts.forms import (
    FirstAdminForm,
    JoinForm,
    OrganizationForm,
    PartnersForm,
    SetupForm,
    posted,
    refusals_on,
)
from apps.accounts.models import AuditEvent, Organization, Role, User
from apps.accounts.permissions import administered_by, require_site_admin, signed_in


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return render(request, "accounts/link_spent.html", status=404)
    form = (JoinForm if invitation.organization else SetupForm)(posted(request))
    if form.is_valid():
        del form.cleaned_data["password_again"]
        with refusals_on(form):
            login(request, invitations.accept(invitation=invitation, **form.cleaned_data))
            request.session.set_expiry(0)
            return redirect("portfolio")
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@login_not_required
def single_sign_on(request: HttpRequest, provider_id: str) -> HttpResponse:
    """The Content-Security-Policy lets no form lead to another site, so a page does the leading."""
    response = oidc.login(request, provider_id)
    if not isinstance(response, HttpResponseRedirect):
        return response
    onward = render(request, "accounts/onward.html", {"url": response.url})
    onward["Refresh"] = f"0; url={response.url}"
    return onward


@require_POST
def second_factor_policy(request: HttpRequest) -> HttpResponse:
    organizations.require_second_factor(actor=signed_in(request), required=request.POST.get("required") == "yes")
    return redirect("people")


def show_invitation(request: HttpRequest, email: str, path: str, back: str) -> HttpResponse:
    context = {
        "email": email,
        "link": request.build_absolute_uri(path),
        "days": invitations.LIFETIME.days,
        "back": back,
    }
    return render(request, "accounts/invited.html", context)


def site(request: HttpRequest) -> HttpResponse:
    actor = signed_in(request)
    require_site_admin(actor)
    own = actor.organization
    form = OrganizationForm(posted(request), initial={"partner": own, "kind": own and own.other_kind})
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            partner = form.cleaned_data.pop("partner")
            organization = organizations.add_organization(actor=actor, **form.cleaned_data)
            if partner:
                organizations.set_partnership(actor=actor, first=organization, second=partner)
            messages.success(request, f"Added {organization}.")
            return redirect("site-organization", organization.pk)
    accounts = User.objects.filter(organization=OuterRef("pk"))
    listed = Organization.objects.annotate(in_use=Exists(accounts)).prefetch_related("partners")
    return render(request, "accounts/site.html", {"form": form, "organizations": listed})


def site_organization(request: HttpRequest, organization_id: int) -> HttpResponse:
    actor = signed_in(request)
    require_site_admin(actor)
    organization = get_object_or_404(Organization, pk=organization_id)
    inviting = "email" in request.POST
    partners = PartnersForm(None if inviting else posted(request), organization)
    first_admin = FirstAdminForm(request.POST if inviting else None)
    if partners.is_valid():
        chosen = set(partners.cleaned_data["partners"])
        for other in chosen ^ set(organization.partners.all()):
            organizations.set_partnership(actor=actor, first=organization, second=other, partners=other in chosen)
        messages.success(request, f"Saved the partners of {organization}.")
        return redirect("site")
    if first_admin.is_valid():
        with refusals_on(first_admin):
            email = first_admin.cleaned_data["email"]
            path = invitations.invite(actor=actor, organization=organization, email=email, role=Role.ADMIN)
            return show_invitation(request, email, path, "site")
    context = {
        "organization": organization,
        "partners": partners,
        "first_admin": None if organization.members.exists() else first_admin,
    }
    return render(request, "accounts/site_organization.html", context)


def audit_log(request: HttpRequest) -> HttpResponse:
    """An organization's events for its admins, and the site's own for a site administrator."""
    user = signed_in(request)
    shown = Q(pk=None)
    if user.is_site_admin:
        shown |= Q(action__regex=r"^(organization|partnership)\.") | Q(organization=None, study_id=None)
    if user.is_admin or not user.is_site_admin:
        shown |= Q(organization=administered_by(user))
    events = AuditEvent.objects.filter(shown).select_related("actor")
    return render(request, "accounts/audit.html", {"page": Paginator(events, 100).get_page(request.GET.get("page"))})
