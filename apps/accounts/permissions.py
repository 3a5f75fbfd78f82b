"""Who may administer people. What a person may do with a study is in `apps.studies.access`."""

from typing import cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from apps.accounts.models import Organization, User


def signed_in(request: HttpRequest) -> User:
    """The request's user. The middleware, or the API's default permission, has turned everyone else away."""
    return cast(User, request.user)


def administered_by(user: User) -> Organization:
    if not user.is_admin or user.organization is None:
        raise PermissionDenied("Only an admin of your organization can do this.")
    return user.organization


def require_site_admin(user: User | None) -> None:
    if user is not None and not user.is_site_admin:
        raise PermissionDenied("Only a site administrator can do this.")
