from django.urls import path

from apps.studies import views

urlpatterns = [
    path("people/", views.people, name="people"),
    path("people/invite/", views.invite, name="invite"),
    path("people/service-account/", views.add_service_account, name="service-account"),
    path("people/<int:member_id>/", views.member, name="member"),
    path("people/invitations/<int:invitation_id>/revoke/", views.revoke_invitation, name="revoke-invitation"),
    path("tokens/", views.api_tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("studies/<int:study_id>/access/", views.study_access, name="study-access"),
    path("studies/<int:study_id>/access/everyone/", views.blinding, name="study-blinding"),
    path("studies/<int:study_id>/access/<int:member_id>/", views.blinding, name="person-blinding"),
]
