from django.urls import path

from apps.dashboards import portfolio, views

urlpatterns = [
    path("", portfolio.portfolio, name="portfolio"),
    path("wait/", portfolio.wait, name="portfolio-wait"),
    path("studies/new/", views.new_study, name="study-new"),
    path("studies/<int:study_id>/", views.overview, name="study"),
    path("studies/<int:study_id>/edit/", views.edit_study, name="study-edit"),
]
