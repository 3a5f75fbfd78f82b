from dataclasses import asdict

from django import forms
from django.core.exceptions import ValidationError
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import StudyView, answers, known_filters
from apps.metrics import results, runs
from apps.volumetry import planner
from apps.volumetry.forms import PlanForm
from apps.volumetry.shown import endpoints


class TrialSizeSerializer(serializers.Serializer):
    per_arm = serializers.IntegerField(help_text="To randomize, allowing for dropout.")
    randomized = serializers.IntegerField()
    scanned = serializers.IntegerField(help_text="Candidates who need volumetry.")
    screened = serializers.IntegerField()
    screen_failures = serializers.IntegerField()
    cost = serializers.FloatField()
    months = serializers.FloatField(help_text="Screening, and then the last subject's follow-up.")


class RescanSerializer(serializers.Serializer):
    basis = serializers.CharField(help_text="`retest` on the same scanner, or `field` at the other field strength.")
    change_rate = serializers.FloatField(help_text="The share of scanned candidates whose eligibility would change.")
    changed = serializers.IntegerField(allow_null=True)
    loss_rate = serializers.FloatField(allow_null=True, help_text="The share of those admitted who would fail.")


class TrialDesignSerializer(serializers.Serializer):
    percentile = serializers.IntegerField(allow_null=True, help_text="Null for the unenriched trial.")
    cutoff = serializers.FloatField(allow_null=True, help_text="Of adjusted volume, in mm³.")
    pass_rate = serializers.FloatField(allow_null=True)
    effect_size = serializers.FloatField(allow_null=True)
    n = serializers.IntegerField(help_text="Subjects behind the effect size.")
    status = serializers.ChoiceField([results.OK, results.FEW, results.UNDEFINED])
    size = TrialSizeSerializer(allow_null=True)
    smallest = TrialSizeSerializer(
        allow_null=True, help_text="The low end of each 95% range, from the effect size and the pass rate."
    )
    largest = TrialSizeSerializer(
        allow_null=True, help_text="The high end; null if the effect size's interval includes no decline at all."
    )
    rescans = RescanSerializer(many=True)


class TrialPlanSerializer(serializers.Serializer):
    status = serializers.ChoiceField([runs.CURRENT, runs.COMPUTING, runs.FAILED])
    missing = serializers.ListField(child=serializers.CharField(), help_text="Inputs that the study lacks.")
    endpoint = serializers.CharField()
    inputs = serializers.DictField(help_text="The query's, with defaults for the rest.")
    outcome_month = serializers.FloatField()
    unenriched = TrialDesignSerializer()
    chosen = TrialDesignSerializer(allow_null=True)
    cheapest = TrialDesignSerializer(allow_null=True)
    designs = TrialDesignSerializer(many=True, help_text="One for each percentile from 1 to 50.")


def _parameter(name: str, field: forms.Field) -> OpenApiParameter:
    kind = float if isinstance(field, forms.FloatField) else int if isinstance(field, forms.IntegerField) else str
    return OpenApiParameter(name, kind, description=str(field.label), default=field.initial)


_PARAMETERS = [
    OpenApiParameter("endpoint", description="METHOD/STRUCTURE/SIDE. By default, the first method's total."),
    *(_parameter(name, field) for name, field in PlanForm.base_fields.items()),
]


class TrialPlan(StudyView):
    @extend_schema(
        summary="Plan a trial that is enriched by volume",
        description="It takes the trial planner page's query, and is for unblinded users only.",
        tags=["results"],
        parameters=_PARAMETERS,
        responses=answers(TrialPlanSerializer),
    )
    def get(self, request: Request, study_id: int) -> Response:
        self.access.require_unblinded()
        known_filters(request, *(parameter.name for parameter in _PARAMETERS), noun="input")
        query, status = request.query_params, runs.state(self.access.study).status
        listed = {endpoint.key: endpoint for sides in endpoints(self.access).values() for endpoint in sides}
        busy = "The study's results are still being computed. Try again shortly." * (status == runs.COMPUTING)
        if not listed:
            raise ValidationError(busy or "The study has no volumes of the structures that it analyses.")
        if not (endpoint := listed.get(query.get("endpoint") or next(iter(listed)))):
            raise exceptions.ValidationError({"endpoint": f"Use one of: {', '.join(listed)}."})
        shown = planner.results(self.access, endpoint)
        if not (measures := planner.measures(shown)):
            raise exceptions.ValidationError(busy or shown.missing)
        form = PlanForm(query, measures)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        return Response({"status": status, "missing": shown.missing, **asdict(planner.plan(shown, form.inputs))})


urlpatterns = [path("studies/<int:study_id>/trial-plan/", TrialPlan.as_view(), name="api-trial-plan")]
