from collections.abc import Callable
from typing import Any

from django.urls import URLPattern, URLResolver, include, path

from apps.reports import downloads, views


def _files(view: Callable[..., Any], name: str) -> list[URLPattern]:
    return [path(f"report.{end}", view, {"extension": end}, name=f"{name}-{end}") for end in downloads.FORMATS]


of_cut = [
    path("", views.cut, name="cut"),
    path("sign/", views.sign, name="cut-sign"),
    path("recompute/", views.recompute, name="cut-recompute"),
    path("changes/", views.cut_changes, name="cut-changes"),
    path("data/<slug:name>.csv", downloads.cut_rows, name="cut-rows"),
    *_files(downloads.study_report, "cut"),
]
of_study: list[URLPattern | URLResolver] = [
    path("", views.reports, name="reports"),
    path("trail/", views.audit_trail, name="trail"),
    path("trail.csv", downloads.trail_csv, name="trail-csv"),
    path("cuts/<int:cut_id>/", include(of_cut)),
    *_files(downloads.study_report, "report"),
]
urlpatterns = [
    path("studies/<int:study_id>/reports/", include(of_study)),
    path("portfolio/", include(_files(downloads.portfolio_report, "portfolio"))),
]
