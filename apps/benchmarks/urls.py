from django.urls import path

from apps.benchmarks import views

urlpatterns = [
    path("benchmarks/", views.overview, name="scorecards"),
    path("benchmarks/measure/", views.one_measure, name="scorecard"),
    path("benchmarks/scorecards.csv", views.export, name="scorecards-csv"),
    path("benchmarks/peers/", views.peer_quartiles, name="peers"),
    path("benchmarks/forecast/", views.charter_forecast, name="forecast"),
    path("benchmarks/sharing/", views.sharing_choice, name="benchmark-sharing"),
    path("benchmarks/wait/", views.wait, name="benchmarks-wait"),
]
