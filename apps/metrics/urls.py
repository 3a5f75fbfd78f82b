from django.urls import path

from apps.metrics import views

urlpatterns = [
    path("methods/", views.methods, name="methods"),
    path("studies/<int:study_id>/results/", views.results, name="results"),
    path("studies/<int:study_id>/results.csv", views.results_csv, name="results-csv"),
    path("studies/<int:study_id>/results/wait/", views.wait, name="results-wait"),
]
