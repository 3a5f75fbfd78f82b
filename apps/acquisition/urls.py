from django.urls import path

from apps.acquisition import views

urlpatterns = [path("studies/<int:study_id>/amendments/", views.amendments, name="amendments")]
