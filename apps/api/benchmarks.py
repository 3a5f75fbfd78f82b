from django.core.exceptions import PermissionDenied
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.permissions import signed_in
from apps.api.base import answers, known_filters, page_of
from apps.benchmarks import peers

LABELS = ("metric", "endpoint", "basis", "cohort")


class BenchmarkSerializer(serializers.Serializer):
    metric = serializers.CharField()
    endpoint = serializers.CharField(allow_blank=True, help_text="A preset, or a method, structure and side.")
    basis = serializers.CharField(allow_blank=True)
    conditions = serializers.CharField(allow_blank=True, help_text="What else is alike, such as weights and trigger.")
    cohort = serializers.CharField(help_text="Such as `all`, `area:oncology` or `phase:2`.")
    n = serializers.CharField(help_text="A band of the number of studies, such as `5-9`.")
    q1 = serializers.FloatField(allow_null=True, help_text="Rounded. Null where too many charters are unsigned.")
    median = serializers.FloatField(allow_null=True)
    q3 = serializers.FloatField(allow_null=True)


class Benchmarks(APIView):
    @extend_schema(
        summary="List anonymous peer benchmarks",
        description="They come in one page. Filters pick rows, and never change a cohort. A small cohort has no row.",
        tags=["results"],
        parameters=[OpenApiParameter(label) for label in LABELS],
        responses=answers(page_of("Benchmark", BenchmarkSerializer)),
    )
    def get(self, request: Request) -> Response:
        user = signed_in(request)
        if user.token and user.token.study_id:
            raise PermissionDenied("This token is limited to one study.")
        known_filters(request, *LABELS)
        rows = [
            {
                **{name: getattr(found.measure, name) for name in ("metric", "endpoint", "basis", "conditions")},
                "cohort": found.cohort,
                "n": found.n,
                **dict(zip(("q1", "median", "q3"), found.quartiles, strict=True)),
            }
            for found in (peers.benchmarks(user.organization) if user.organization else [])
        ]
        query = request.query_params
        chosen = [row for row in rows if all(query.get(label, row[label]) == row[label] for label in LABELS)]
        return Response({"next": None, "results": chosen})


urlpatterns = [path("benchmarks/", Benchmarks.as_view(), name="api-benchmarks")]
