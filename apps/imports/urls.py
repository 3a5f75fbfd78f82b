from django.urls import path

from apps.imports import views

urlpatterns = [
    path("studies/<int:study_id>/imports/", views.imports, name="imports"),
    path("studies/<int:study_id>/imports/skipped/", views.skipped_rows, name="skipped-rows"),
    path("studies/<int:study_id>/imports/templates/<slug:name>.csv", views.template, name="import-template"),
    path("studies/<int:study_id>/imports/<int:upload_id>/", views.report, name="import"),
    path("studies/<int:study_id>/imports/<int:upload_id>/errors.csv", views.errors_csv, name="import-errors"),
]
