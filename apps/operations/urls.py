from django.urls import path

from apps.operations import views

urlpatterns = [
    path("status/", views.page, name="status"),
    path("api/v1/status/", views.Status.as_view(), name="api-status"),
]
