from django.urls import path

from apps.findings import views

urlpatterns = [
    path("findings/", views.findings, name="findings"),
    path("findings/looked/", views.looked, name="looked"),
    path("findings/digest/", views.weekly_digest, name="digest"),
    path("studies/<int:study_id>/findings/", views.study_findings, name="study-findings"),
    path("studies/<int:study_id>/findings/looked/", views.study_looked, name="study-looked"),
    path("studies/<int:study_id>/findings/<int:finding_id>/", views.finding, name="finding"),
]
