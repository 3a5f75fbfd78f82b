from django.urls import path

from apps.trackers import views

urlpatterns = [
    path("trackers/", views.trackers, name="trackers"),
    path("trackers/template.xlsx", views.template, name="tracker-template"),
    path("trackers/<int:tracker_id>/", views.tracker, name="tracker"),
    path("trackers/<int:tracker_id>/errors.csv", views.errors_csv, name="tracker-errors"),
]
