from django.urls import path

from apps.acquisition import views

urlpatterns = [
    path("studies/<int:study_id>/amendments/", views.amendments, name="amendments"),
    path("studies/<int:study_id>/exam-quality/", views.exam_quality, name="exam-quality"),
]
