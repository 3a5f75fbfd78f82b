from django.urls import path

from apps.charters import views

urlpatterns = [path("studies/<int:study_id>/charter/", views.charter, name="charter")]
