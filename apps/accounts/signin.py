"""How django-allauth signs people in here."""

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from apps.accounts.models import User

SIGNED_IN_AT = "signed_in_at"


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False


class SecondFactorAdapter(DefaultMFAAdapter):
    def can_delete_authenticator(self, authenticator: Authenticator) -> bool:
        organization = authenticator.user.organization
        return not (organization and organization.requires_second_factor)


class Backend(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        people = User.objects.select_related("organization").filter(is_active=True, is_service=False)
        return people.filter(pk=user_id).first()


def second_factors() -> QuerySet[Authenticator]:
    return Authenticator.objects.filter(type=Authenticator.Type.TOTP)


def lacks_second_factor(user: User) -> bool:
    required = user.organization is not None and user.organization.requires_second_factor
    return required and not second_factors().filter(user=user).exists()


def set_password_url(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return settings.LINK_URL + reverse("account_reset_password_from_key", kwargs=key)
