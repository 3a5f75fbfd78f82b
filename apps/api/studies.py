from collections import defaultdict
from typing import Any

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.permissions import signed_in
from apps.acquisition.datasets import MODALITIES, set_modalities
from apps.api.base import StudyView, answers, known_filters, page_of, valid
from apps.api.paging import NewestFirst
from apps.records import store
from apps.studies import details
from apps.studies.access import Access, open_studies, visible_studies
from apps.studies.models import Study
from apps.trackers.copying import copy_settings


class StudyChangeSerializer(serializers.ModelSerializer):
    modalities = serializers.ListField(child=serializers.CharField(max_length=50), required=False, max_length=50)

    class Meta:
        model = Study
        fields = [*details.DETAILS, "modalities"]


class StudySerializer(StudyChangeSerializer):
    sponsor = serializers.CharField(required=False, help_text="A CRO names the sponsor, which must be its partner.")
    cro = serializers.CharField(required=False, help_text="A sponsor names the CRO, which must be its partner.")
    copy_settings_from = serializers.IntegerField(
        required=False,
        write_only=True,
        help_text="The id of a study whose endpoints, targets and other settings to copy.",
    )
    blinded = serializers.BooleanField(read_only=True, help_text="Whether the caller is.")

    class Meta(StudyChangeSerializer.Meta):
        fields = [
            "id",
            *StudyChangeSerializer.Meta.fields,
            "sponsor",
            "cro",
            "copy_settings_from",
            "blinded",
            "version",
        ]
        read_only_fields = ["version"]


def described(accesses: list[Access]) -> list[dict[str, Any]]:
    modalities = defaultdict(list)
    for study_id, name in store.rows_across(accesses, MODALITIES).values_list("study", "modality"):
        modalities[study_id].append(name)
    return [
        {
            **{name: getattr(access.study, name) for name in ("id", *details.DETAILS, "version")},
            "modalities": sorted(modalities[access.study.pk]),
            "sponsor": access.study.sponsor.name,
            "cro": access.study.cro.name,
            "blinded": not access.unblinded,
        }
        for access in accesses
    ]


@extend_schema(tags=["studies"])
class Studies(APIView):
    @extend_schema(
        summary="List your studies",
        operation_id="studies_list",
        parameters=[OpenApiParameter("code"), OpenApiParameter("cursor")],
        responses=answers(page_of("Study", StudySerializer)),
    )
    def get(self, request: Request) -> Response:
        user, paging = signed_in(request), NewestFirst()
        known_filters(request, "code", "cursor")
        studies = visible_studies(user)
        if "code" in request.query_params:
            code = request.query_params["code"].strip()
            studies = studies.none() if "\x00" in code else studies.filter(code__iexact=code)
        page = paging.paginate_queryset(studies.only("created_at"), request)
        chosen = studies.filter(pk__in=[study.pk for study in page]).order_by(*paging.ordering)
        return paging.get_paginated_response(described(open_studies(user, chosen)))

    @extend_schema(summary="Create a study", request=StudySerializer, responses=answers(StudySerializer, 201))
    def post(self, request: Request) -> Response:
        user = signed_in(request)
        own = details.creator_organization(user)
        fields = valid(StudySerializer, request)
        if fields.pop(own.kind, own.name).casefold() != own.name.casefold():
            raise serializers.ValidationError({own.kind: f"You can only create studies of {own}."})
        if own.other_kind not in fields:
            raise serializers.ValidationError({own.other_kind.value: "Name the other party."})
        names, model = fields.pop("modalities", []), fields.pop("copy_settings_from", None)
        models = [] if model is None else open_studies(user, visible_studies(user).filter(pk=model))
        if model is not None and not models:
            raise serializers.ValidationError({"copy_settings_from": "You have no study with this id."})
        with transaction.atomic():
            access = details.create_study(actor=user, partner=fields.pop(own.other_kind), **fields)
            set_modalities(access, names)
            if models:
                copy_settings(models[0], access)
        return Response(_reread(access), status=201)


@extend_schema(tags=["studies"])
class OneStudy(StudyView):
    @extend_schema(summary="Fetch a study", responses=answers(StudySerializer))
    def get(self, request: Request, study_id: int) -> Response:
        return Response(described([self.access])[0])

    @extend_schema(
        summary="Change a study's details", request=StudyChangeSerializer, responses=answers(StudySerializer)
    )
    def patch(self, request: Request, study_id: int) -> Response:
        self.access.require_editor()
        fields = valid(StudyChangeSerializer, request, partial=True)
        with transaction.atomic():
            if "modalities" in fields:
                set_modalities(self.access, fields.pop("modalities"))
            details.change_study(access=self.access, **fields)
        return Response(_reread(self.access))


def _reread(access: Access) -> dict[str, Any]:
    access.study.refresh_from_db(fields=["version"])
    return described([access])[0]
