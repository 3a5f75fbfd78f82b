from django.conf import settings
from django.urls import include, path

handler500 = "metrics_portal.views.server_error"
urlpatterns = [
    path("", include("apps.operations.urls")),
    path("api/", include("apps.api.urls")),
    path("", include("apps.accounts.urls")),
    path("", include("apps.studies.urls")),
    path("", include("apps.records.urls")),
    path("", include("apps.metrics.urls")),
    path("", include("apps.imports.urls")),
    path("", include("apps.charters.urls")),
    path("", include("apps.acquisition.urls")),
    path("", include("apps.reads.urls")),
    path("", include("apps.volumetry.urls")),
    path("", include("apps.findings.urls")),
    path("", include("apps.benchmarks.urls")),
    path("", include("apps.reports.urls")),
    path("", include("apps.trackers.urls")),
    path("", include("apps.dashboards.urls")),
]
if settings.DEMO:
    urlpatterns.append(path("", include("apps.demo.urls")))
