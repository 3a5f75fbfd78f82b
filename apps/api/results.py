from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import StudyView, answers, known_filters, page_of
from apps.metrics import presenter, results, runs
from apps.records.garbage import no_collection


class ResultSerializer(serializers.Serializer):
    metric = serializers.CharField(help_text="Defined on the methods page.")
    endpoint = serializers.CharField(allow_blank=True)
    basis = serializers.CharField(allow_blank=True, help_text="What is compared or counted.")
    by = serializers.CharField(allow_blank=True, help_text="The breakdown; empty for the whole study.")
    group = serializers.CharField(allow_blank=True)
    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = serializers.FloatField(allow_null=True)
    n = serializers.IntegerField(help_text="Cases used.")
    excluded = serializers.IntegerField(help_text="Cases left out.")
    method = serializers.CharField(allow_blank=True)
    status = serializers.ChoiceField([results.OK, results.FEW, results.UNDEFINED])
    reason = serializers.CharField(allow_blank=True, help_text="Why it is undefined.")
    flag = serializers.ChoiceField([results.AMBER, results.RED], allow_blank=True)
    target = serializers.FloatField(allow_null=True)
    band = serializers.CharField(
        allow_blank=True, help_text="All that the blinded get of a kappa or ICC on two levels."
    )


_STATE: dict[str, serializers.Field] = {
    "status": serializers.ChoiceField([runs.CURRENT, runs.COMPUTING, runs.FAILED]),
    "as_of": serializers.DateTimeField(allow_null=True),
}


class Results(StudyView):
    @extend_schema(
        summary="List a study's results",
        description="They come in one page. Unless `status` is `current`, they may predate the latest writes.",
        tags=["results"],
        parameters=[OpenApiParameter(label) for label in presenter.LABELS],
        responses=answers(page_of("Result", ResultSerializer, **_STATE)),
    )
    @no_collection()
    def get(self, request: Request, study_id: int) -> Response:
        known_filters(request, *presenter.LABELS)
        state = runs.state(self.access.study)
        rows = [figure.public() for figure in presenter.select(self.access, request.query_params)]
        return Response({"status": state.status, "as_of": state.as_of, "next": None, "results": rows})
