"""The tables behind the reader pages, and the sample-size planner. Their figures are under results/."""

from dataclasses import asdict

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.api.base import StudyView, answers, known_filters, page_of
from apps.metrics import presenter, runs
from apps.reads.metrics import DETAILS
from apps.reads.planner import DEFAULTS, PlannerForm

TABLES = [table.name for table in DETAILS]


class TableSerializer(serializers.Serializer):
    endpoint = serializers.CharField()
    basis = serializers.CharField(allow_blank=True)
    group = serializers.CharField(
        allow_blank=True, help_text="A reader, an adjudicator or a pair; empty for the study."
    )
    rows = serializers.ListField(child=serializers.DictField())


class ReaderTables(StudyView):
    @extend_schema(
        summary="List the cases and counts behind the reader metrics",
        description="For the unblinded. Lists of cases keep the first 500; the reads dataset has them all.",
        tags=["results"],
        parameters=[OpenApiParameter("table", enum=TABLES, default="backlog"), OpenApiParameter("endpoint")],
        responses=answers(page_of("ReaderTable", TableSerializer, status=serializers.CharField())),
    )
    def get(self, request: Request, study_id: int) -> Response:
        self.access.require_unblinded()
        known_filters(request, "table", "endpoint")
        name, endpoint = request.query_params.get("table", "backlog"), request.query_params.get("endpoint")
        if name not in TABLES:
            raise serializers.ValidationError({"table": f"Use one of: {', '.join(TABLES)}."})
        status = runs.state(self.access.study).status
        tables = [table for table in presenter.every_detail(self.access, name) if endpoint in (None, table["endpoint"])]
        return Response({"status": status, "next": None, "results": tables})


class Planner(APIView):
    @extend_schema(
        summary="Plan the size of an agreement study",
        tags=["results"],
        parameters=[
            OpenApiParameter(
                name, type(default), default=default, description=str(PlannerForm.base_fields[name].help_text)
            )
            for name, default in DEFAULTS.items()
        ],
        responses=answers(
            inline_serializer(
                "AgreementPlan",
                {
                    name: serializers.IntegerField()
                    for name in ("cases_to_tell_apart", "cases_for_width", "reads_per_case")
                },
            )
        ),
    )
    def get(self, request: Request) -> Response:
        known_filters(request, *DEFAULTS, noun="input")
        form = PlannerForm(request.query_params)
        if not form.is_valid():
            raise serializers.ValidationError(
                {name: [str(error) for error in errors] for name, errors in form.errors.items()}
            )
        return Response(asdict(form.plan()))


urlpatterns = [
    path("studies/<int:study_id>/reader-tables/", ReaderTables.as_view(), name="api-reader-tables"),
    path("agreement-planner/", Planner.as_view(), name="api-agreement-planner"),
]
