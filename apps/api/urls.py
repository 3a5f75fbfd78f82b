from django.urls import include, path, re_path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from apps.api import base, batches, endpoints, imports, results, rows, studies
from apps.records.datasets import DATASETS

of_study = [
    path("", studies.OneStudy.as_view(), name="api-study"),
    path("endpoints/", endpoints.Endpoints.as_view(), name="api-endpoints"),
    path("endpoints/<path:key>/", endpoints.OneEndpoint.as_view(), name="api-endpoint"),
    *(
        path(f"{name}/", rows.view_of(dataset).as_view(), name=f"api-{name}")
        for name, dataset in DATASETS.items()
        if name != "endpoints"
    ),
    path("batches/", batches.Batches.as_view(), name="api-batches"),
    path("batches/<int:version>/", batches.OneBatch.as_view(), name="api-batch"),
    path("batches/<int:version>/undo/", batches.Undo.as_view(), name="api-undo"),
    path("imports/", imports.Imports.as_view(), name="api-imports"),
    path("imports/<int:upload_id>/", imports.OneImport.as_view(), name="api-import"),
    path("results/", results.Results.as_view(), name="api-results"),
]

urlpatterns = [
    path("docs/", TemplateView.as_view(template_name="api/docs.html"), name="api-docs"),
    path("v1/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("v1/studies/", studies.Studies.as_view(), name="api-studies"),
    path("v1/studies/<int:study_id>/", include(of_study)),
    *(path("v1/", include(f"apps.api.{topic}")) for topic in ("readers", "volumetry", "benchmarks", "governance")),
    re_path(r"^v1/", base.Unknown.as_view(), name="api-unknown"),
]
