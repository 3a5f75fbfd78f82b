from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.permissions import signed_in
from apps.api.base import answers, known_filters, page_of, valid
from apps.api.paging import NewestFirst
from apps.findings import actions, reading
from apps.findings.models import Cause, Flag, Status
from apps.metrics.results import AMBER, RED
from apps.studies.access import Access, open_study


class FindingSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    study = serializers.IntegerField()
    study_code = serializers.CharField()
    metric = serializers.CharField()
    endpoint = serializers.CharField(allow_blank=True)
    flag = serializers.ChoiceField([AMBER, RED], allow_blank=True, help_text="Empty once it is no longer flagged.")
    sentence = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    owner = serializers.CharField(allow_blank=True)
    cause = serializers.ChoiceField(Cause.values, allow_blank=True)
    raised_at = serializers.DateTimeField()


class StepSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    actor = serializers.CharField(allow_null=True, help_text="Null for the portal itself.")
    summary = serializers.CharField(allow_blank=True)
    note = serializers.CharField(allow_blank=True)


class FindingHistorySerializer(FindingSerializer):
    history = StepSerializer(many=True)


class FollowUpSerializer(serializers.Serializer):
    status = serializers.ChoiceField(Status.values, required=False)
    owner = serializers.EmailField(required=False, allow_blank=True, help_text="An editor's e-mail; empty for nobody.")
    cause = serializers.ChoiceField(Cause.values, required=False, allow_blank=True, help_text="Needed to close it.")
    note = serializers.CharField(required=False, allow_blank=True, max_length=actions.LONGEST_NOTE)
    share_note = serializers.BooleanField(required=False, help_text="Let the blinded read an unblinded person's note.")


class _NewestFlags(NewestFirst):
    ordering = ("-raised_at", "id")


_FILTERS = {"study": "study__id__iexact", "status": "status", "flag": "level", "metric": "finding__metric"}


@extend_schema(tags=["findings"])
class Findings(APIView):
    @extend_schema(
        summary="List the findings of all your studies",
        operation_id="findings_list",
        parameters=[OpenApiParameter(name) for name in (*_FILTERS, "cursor")],
        responses=answers(page_of("Finding", FindingSerializer)),
    )
    def get(self, request: Request) -> Response:
        known_filters(request, *_FILTERS, "cursor")
        wanted = {
            lookup: request.query_params[name] for name, lookup in _FILTERS.items() if name in request.query_params
        }
        flags = reading.flags_across(signed_in(request)).select_related("finding__owner", "study")
        flags = flags.none() if "\x00" in "".join(wanted.values()) else flags.filter(**wanted)
        paging = _NewestFlags()
        return paging.get_paginated_response(
            [reading.public(flag) for flag in paging.paginate_queryset(flags, request)]
        )


@extend_schema(tags=["findings"], responses=answers(FindingHistorySerializer))
class OneFinding(APIView):
    @extend_schema(summary="Fetch a finding and its history")
    def get(self, request: Request, finding_id: int) -> Response:
        access = _access_to(request, finding_id)
        history = StepSerializer(reading.steps_in(access).filter(finding=finding_id), many=True).data
        return Response({**reading.public(reading.flag_of(access, finding_id)), "history": history})

    @extend_schema(summary="Acknowledge, assign, comment on or close a finding", request=FollowUpSerializer)
    def patch(self, request: Request, finding_id: int) -> Response:
        access = _access_to(request, finding_id)
        actions.require_voice(access)
        changes = valid(FollowUpSerializer, request)
        if "owner" in changes:
            owners = actions.possible_owners(access, reading.flag_of(access, finding_id).finding)
            by_email = {"": None, **{person.email.lower(): person for person in owners}}
            if changes["owner"].lower() not in by_email:
                raise serializers.ValidationError({"owner": actions.NOT_AN_OWNER})
            changes["owner"] = by_email[changes["owner"].lower()]
        actions.act(access=access, finding_id=finding_id, **changes)
        return self.get(request, finding_id)


def _access_to(request: Request, finding_id: int) -> Access:
    user = signed_in(request)
    flag: Flag = get_object_or_404(reading.flags_across(user), finding=finding_id)
    return open_study(user, flag.study_id)
