"""The one door to study data: which studies a user sees, and what they may do with each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from apps.accounts.models import User
from apps.accounts.permissions import signed_in
from apps.studies.models import Listing, Study, Unblinding


@dataclass(frozen=True)
class Access:
    """A user's standing in a study. Whatever reads or writes study data takes one."""

    user: User
    study: Study
    unblinded: bool

    @property
    def manages(self) -> bool:
        return self.user.organization_id == self.study.manager_id

    @property
    def can_edit(self) -> bool:
        return self.user.may_write and (self.manages or self.unblinded)

    @property
    def can_unblind(self) -> bool:
        return self.manages and self.user.is_admin

    def require_editor(self) -> None:
        if not self.user.may_write:
            raise PermissionDenied("You can view this study, but not change it.")
        if not self.can_edit:
            raise PermissionDenied(
                f"{self.study.manager} manages this study. Your editors can change it only when unblinded."
            )

    def require_unblinder(self) -> None:
        if not self.can_unblind:
            raise PermissionDenied(f"Only an admin of {self.study.manager} can change who is blinded.")

    def require_unblinded(self) -> None:
        if not self.unblinded:
            raise PermissionDenied("You are blinded to this study's subjects, reads and readers.")


def visible_studies(user: User) -> QuerySet[Study]:
    if user.organization_id is None or not user.is_active:
        return Study.objects.none()
    studies = Study.objects.filter(Q(sponsor=user.organization_id) | Q(cro=user.organization_id))
    if not user.all_studies:
        studies = studies.filter(Exists(Listing.objects.filter(user=user, study=OuterRef("pk"))))
    if user.token and user.token.study_id is not None:
        studies = studies.filter(pk=user.token.study_id)
    return studies


def open_studies(user: User, studies: QuerySet[Study] | None = None) -> list[Access]:
    """Open all of the user's studies, or a narrowed `visible_studies(user)`, in one query."""
    studies = visible_studies(user) if studies is None else studies
    return [
        Access(user, study, study.granted or unblinded_by_default(user, study))
        for study in studies.select_related("sponsor", "cro").annotate(granted=granted_to(user))
    ]


def granted_to(user: User) -> Exists:
    """An annotation for studies: whether the user was unblinded by name.

    The admin who creates a service account's token holds it, so the token is unblinded only if they are too, or if
    unblinding is theirs to decide.
    """
    grants = Unblinding.objects.filter(user=user, study=OuterRef("pk"))
    if user.token and user.token.created_by_id not in (None, user.pk):
        holders = Unblinding.objects.filter(user=user.token.created_by_id, study=OuterRef("study"))
        grants = grants.filter(Exists(holders) | Q(study__manager=user.organization_id))
    return Exists(grants)


def unblinded_by_default(user: User, study: Study) -> bool:
    return study.is_open or user.organization_id == study.manager_id == study.cro_id


def unblinded_to(user: User) -> Q:
    """`unblinded_by_default` or `granted_to`, as a filter for studies."""
    own = user.organization_id or 0
    return Q(is_open=True) | Q(manager=own, cro=own) | Q(granted_to(user))


def open_study(user: User, study_id: int) -> Access:
    for access in open_studies(user, visible_studies(user).filter(pk=study_id)):
        return access
    raise Http404("No such study.")


def study_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Give a view the user's access in place of the URL's `study_id`."""

    @wraps(view)
    def opened(request: HttpRequest, study_id: int, **kwargs: Any) -> HttpResponseBase:
        return view(request, open_study(signed_in(request), study_id), **kwargs)

    return opened
