"""Data cuts and the audit trail. Signing needs a password, so it is done on the cut's page alone."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.permissions import signed_in
from apps.api.base import StudyView, answers, known_filters, page_of, valid
from apps.api.paging import NewestFirst
from apps.api.results import ResultSerializer
from apps.metrics import presenter
from apps.records.problems import Rejected, problem
from apps.reports import changes, cuts, recomputing, trail
from apps.reports.models import Cut, Meaning, Outcome
from apps.studies.access import Access, open_study, visible_studies


class NewCutSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)


class SignatureSerializer(serializers.Serializer):
    name = serializers.CharField()
    organization = serializers.CharField()
    at = serializers.DateTimeField()
    meaning = serializers.ChoiceField(Meaning.values)
    blinded = serializers.BooleanField()
    sha256 = serializers.CharField()


class RecomputationSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    outcome = serializers.ChoiceField(Outcome.values)
    differing = serializers.ListField(child=serializers.CharField(), help_text="The analyses that gave other numbers.")
    upgraded = serializers.BooleanField(help_text="Whether their code has changed since the cut.")


class CutSerializer(NewCutSerializer):
    id = serializers.IntegerField()
    study = serializers.IntegerField(source="study_id")
    created_at = serializers.DateTimeField()
    created_by = serializers.CharField()
    version = serializers.IntegerField(help_text="The study's newest batch in it.")
    sha256 = serializers.CharField()
    signatures = SignatureSerializer(many=True)
    recomputations = RecomputationSerializer(many=True, help_text="Newest first.")


class TrailEntrySerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    kind = serializers.ChoiceField(list(trail.KINDS))
    who = serializers.CharField()
    organization = serializers.CharField(allow_blank=True)
    what = serializers.CharField()
    why = serializers.CharField(allow_blank=True)
    file = serializers.CharField(allow_blank=True)
    file_sha256 = serializers.CharField(allow_blank=True)


class DifferenceSerializer(serializers.Serializer):
    before = ResultSerializer(allow_null=True)
    after = ResultSerializer(allow_null=True)


class AnalysisChangesSerializer(serializers.Serializer):
    analysis = serializers.CharField()
    batches = serializers.ListField(child=serializers.IntegerField(), help_text="Versions, of those that you may see.")
    other_causes = serializers.ListField(child=serializers.CharField())
    differences = DifferenceSerializer(many=True)


@extend_schema(tags=["cuts"])
class Cuts(StudyView):
    @extend_schema(
        summary="List a study's data cuts",
        parameters=[OpenApiParameter("cursor")],
        responses=answers(page_of("Cut", CutSerializer)),
    )
    def get(self, request: Request, study_id: int) -> Response:
        paging = NewestFirst()
        page = paging.paginate_queryset(
            cuts.cuts_in(self.access).prefetch_related("signatures", "recomputations"), request
        )
        return paging.get_paginated_response(CutSerializer(page, many=True).data)

    @extend_schema(summary="Take a data cut", request=NewCutSerializer, responses=answers(CutSerializer, 201))
    def post(self, request: Request, study_id: int) -> Response:
        self.access.require_editor()
        cut = cuts.take(access=self.access, **valid(NewCutSerializer, request))
        return Response(CutSerializer(cut).data, status=201)


class CutView(APIView):
    access: Access
    cut: Cut

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        user = signed_in(request)
        self.cut = get_object_or_404(Cut, pk=kwargs["cut_id"], study__in=visible_studies(user))
        self.access = open_study(user, self.cut.study_id)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        if hasattr(self, "access"):
            response.study_id = self.access.study.pk  # for `audit_downloads`, since the URL names no study
        return super().finalize_response(request, response, *args, **kwargs)


@extend_schema(tags=["cuts"])
class OneCut(CutView):
    @extend_schema(summary="Fetch a data cut", responses=answers(CutSerializer))
    def get(self, request: Request, cut_id: int) -> Response:
        return Response(CutSerializer(self.cut).data)


@extend_schema(tags=["cuts"])
class CutResults(CutView):
    @extend_schema(
        summary="List a cut's frozen results",
        parameters=[OpenApiParameter(label) for label in presenter.LABELS],
        responses=answers(page_of("CutResult", ResultSerializer)),
    )
    def get(self, request: Request, cut_id: int) -> Response:
        known_filters(request, *presenter.LABELS)
        figures = presenter.select(self.access, request.query_params, self.cut.runs)
        return Response({"next": None, "results": [figure.public() for figure in figures]})


@extend_schema(tags=["cuts"])
class CutChanges(CutView):
    @extend_schema(
        summary="See what changed since a cut, and why",
        parameters=[OpenApiParameter("to", int, description="Another cut's id. Without it, the current results.")],
        responses=answers(page_of("Changes", AnalysisChangesSerializer)),
    )
    def get(self, request: Request, cut_id: int) -> Response:
        known_filters(request, "to")
        earlier, later = changes.in_order(self.access, self.cut, request.query_params.get("to", ""))
        results = [
            {
                "analysis": found.analysis.key,
                "batches": [batch.version for batch in found.batches],
                "other_causes": found.other_causes,
                "differences": [
                    {"before": d.before and d.before.public(), "after": d.after and d.after.public()}
                    for d in found.differences
                ],
            }
            for found in changes.between(self.access, earlier, later)
        ]
        return Response({"next": None, "results": results})


@extend_schema(tags=["cuts"])
class Recompute(CutView):
    @extend_schema(
        summary="Recompute a cut from its data",
        description="Fetch the cut until its first recomputation's outcome is no longer `waiting`.",
        request=None,
        responses=answers(CutSerializer, 202),
    )
    def post(self, request: Request, cut_id: int) -> Response:
        if self.access.user.token and self.access.user.token.read_only:
            raise PermissionDenied("A read-only token can't start work.")
        recomputing.request(access=self.access, cut=self.cut)
        return Response(CutSerializer(self.cut).data, status=202)


@extend_schema(tags=["cuts"])
class Trail(StudyView):
    @extend_schema(
        summary="List a study's audit trail",
        description="It comes in one page, newest first.",
        parameters=[OpenApiParameter("kind", enum=list(trail.KINDS))],
        responses=answers(page_of("TrailEntry", TrailEntrySerializer)),
    )
    def get(self, request: Request, study_id: int) -> Response:
        known_filters(request, "kind")
        kind = request.query_params.get("kind", "")
        if kind and kind not in trail.KINDS:
            raise Rejected(problem(f"Use one of: {', '.join(trail.KINDS)}.", column="kind"))
        entries = trail.entries(self.access, trail.index(self.access, kind))
        return Response({"next": None, "results": [entry._asdict() for entry in entries]})
