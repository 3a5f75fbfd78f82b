from django.urls import path

from apps.reads import views

urlpatterns = [path("studies/<int:study_id>/agreement/", views.agreement, name="agreement")]
