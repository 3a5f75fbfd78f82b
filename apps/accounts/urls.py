from allauth.account import views as allauth
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path, re_path

from apps.accounts import views

# allauth's views are listed one by one: its sign-up and change-of-address pages have no place here.
urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
    path("accounts/password/reset/", allauth.password_reset, name="account_reset_password"),
    path("accounts/password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^accounts/password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path(
        "accounts/password/reset/key/done/",
        allauth.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    path("accounts/reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("accounts/two-factor/", include("allauth.mfa.urls")),
    path("accounts/sso/", social.connections, name="socialaccount_connections"),
    path("accounts/sso/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("accounts/sso/<slug:provider_id>/login/", views.single_sign_on, name="openid_connect_login"),
    path("accounts/sso/<slug:provider_id>/callback/", oidc.callback, name="openid_connect_callback"),
    path("people/two-factor/", views.second_factor_policy, name="second-factor-policy"),
    path("join/<str:secret>/", views.join, name="join"),
    path("site/", views.site, name="site"),
    path("site/<int:organization_id>/", views.site_organization, name="site-organization"),
    path("audit/", views.audit_log, name="audit"),
]
