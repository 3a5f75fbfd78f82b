from django.urls import path

from apps.imports import views

urlpatterns = [
    path("studies/<int:study_id>/imports/", views.imports, name="imports"),
    path("studies/<int:study_id>/imports/<int:upload_id>/", views.report, name="import"),
    path("studies/<int:study_id>/imports/<int:upload_id>/errors.csv", views.errors_csv, name="import-errors"),
]
