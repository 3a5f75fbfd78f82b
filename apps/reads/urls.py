from django.urls import include, path

from apps.reads.views import adjudication, agreement, cases, scorecards, tools

of_study = [
    path("", agreement.agreement, name="agreement"),
    path("adjudication/", adjudication.adjudication, name="adjudication"),
    path("scorecards/", scorecards.scorecards, name="scorecards"),
    path("cases/", cases.discordant, name="discordant-cases"),
    path("site/", cases.site_reads, name="site-reads"),
    path("weights/", tools.weights, name="weights"),
]

urlpatterns = [
    path("studies/<int:study_id>/agreement/", include(of_study)),
    path("agreement-planner/", tools.planner, name="agreement-planner"),
]
