from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.permissions import require_site_admin, signed_in
from apps.operations import status


class QueueSerializer(serializers.Serializer):
    name = serializers.CharField()
    workers = serializers.IntegerField(help_text="Those that are alive.")
    running = serializers.IntegerField()
    waiting = serializers.IntegerField()
    oldest_seconds = serializers.IntegerField(allow_null=True, help_text="The age of the oldest unfinished job.")


class WorkerSerializer(serializers.Serializer):
    process = serializers.CharField(help_text="The host and the process id.")
    role = serializers.CharField(help_text="A queue, or `scheduler`.")
    started_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField()
    alive = serializers.BooleanField()


class FailedJobSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    key = serializers.CharField(help_text="Which analysis, or the import's id.")
    study_id = serializers.IntegerField(allow_null=True)
    failed_at = serializers.DateTimeField()
    cause = serializers.CharField()
    request_id = serializers.CharField(allow_blank=True, help_text="Search the logs for it.")


class PortalStatusSerializer(serializers.Serializer):
    ok = serializers.BooleanField(help_text="Whether `problems` is empty.")
    problems = serializers.ListField(child=serializers.CharField())
    version = serializers.CharField()
    database = serializers.CharField()
    broker = serializers.CharField(help_text="`reachable`, `unreachable`, or `none` without Redis.")
    queues = QueueSerializer(many=True)
    workers = WorkerSerializer(many=True)
    failed = FailedJobSerializer(many=True)


def page(request: HttpRequest) -> HttpResponse:
    require_site_admin(signed_in(request))
    return render(request, "operations/status.html", status.report())


class Status(APIView):
    @extend_schema(
        summary="See how the queues and workers are doing",
        description="For site administrators.",
        tags=["status"],
        responses=PortalStatusSerializer,
    )
    def get(self, request: Request) -> Response:
        user = signed_in(request)
        require_site_admin(user)
        if user.token and user.token.study_id:
            raise PermissionDenied("This token is limited to one study.")
        return Response(PortalStatusSerializer(status.report()).data)
