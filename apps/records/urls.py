from django.urls import path

from apps.records import views

urlpatterns = [
    path("studies/<int:study_id>/data/", views.index, name="datasets"),
    path("studies/<int:study_id>/data/batches/<int:version>/file/", views.source_file, name="batch-file"),
    path("studies/<int:study_id>/data/batches/<int:version>/undo/", views.undo, name="batch-undo"),
    path("studies/<int:study_id>/data/<slug:name>.csv", views.export, name="dataset-csv"),
    path("studies/<int:study_id>/data/<slug:name>/", views.rows, name="dataset"),
    path("studies/<int:study_id>/data/<slug:name>/add/", views.add, name="record-add"),
    path("studies/<int:study_id>/data/<slug:name>/<int:row_id>/", views.record, name="record"),
]
