from django.urls import path

from apps.api import cuts, findings

urlpatterns = [
    path("findings/", findings.Findings.as_view(), name="api-findings"),
    path("findings/<int:finding_id>/", findings.OneFinding.as_view(), name="api-finding"),
    path("studies/<int:study_id>/cuts/", cuts.Cuts.as_view(), name="api-cuts"),
    path("studies/<int:study_id>/trail/", cuts.Trail.as_view(), name="api-trail"),
    path("cuts/<int:cut_id>/", cuts.OneCut.as_view(), name="api-cut"),
    path("cuts/<int:cut_id>/results/", cuts.CutResults.as_view(), name="api-cut-results"),
    path("cuts/<int:cut_id>/changes/", cuts.CutChanges.as_view(), name="api-cut-changes"),
    path("cuts/<int:cut_id>/recompute/", cuts.Recompute.as_view(), name="api-cut-recompute"),
]
