from django.urls import path

from apps.volumetry import views

urlpatterns = [
    path("studies/<int:study_id>/volumetry/", views.reproducibility, name="volumetry"),
    path("studies/<int:study_id>/volumetry/tests/", views.tests, name="volumetry-tests"),
    path("studies/<int:study_id>/volumetry/enrichment/", views.enrichment, name="enrichment"),
    path("studies/<int:study_id>/volumetry/planner/", views.trial_planner, name="trial-planner"),
]
