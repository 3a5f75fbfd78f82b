from typing import Any

from django.core.cache import caches
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.throttling import UserRateThrottle

from apps.accounts import tokens
from apps.accounts.models import Token, User


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token | None]:
        user = tokens.authenticate(key)
        if user is None:
            raise AuthenticationFailed("The token is unknown, expired or revoked.")
        return user, user.token


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Throttle(UserRateThrottle):
    cache = caches["local"]
