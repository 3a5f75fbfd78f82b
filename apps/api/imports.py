from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import CountsSerializer, ProblemSerializer, StudyView, answers, page_of, valid
from apps.api.paging import NewestFirst
from apps.imports import uploads
from apps.imports.models import Status, Upload
from apps.records.datasets import DATASETS


class UploadSerializer(serializers.Serializer):
    dataset = serializers.ChoiceField(list(DATASETS))
    file = serializers.FileField(allow_empty_file=True)
    reason = serializers.CharField(default="", allow_blank=True, max_length=500)
    dry_run = serializers.BooleanField(default=False, help_text="Check and count, and store nothing.")
    skip_invalid = serializers.BooleanField(default=False, help_text="Store the good rows even if others are bad.")
    source = serializers.CharField(
        default="", allow_blank=True, max_length=100, help_text="A name for where it is from."
    )  # type: ignore[assignment]
    replace = serializers.BooleanField(default=False, help_text="Withdraw the source's rows that the file lacks.")


class ImportSummarySerializer(CountsSerializer):
    id = serializers.IntegerField()
    dataset = serializers.CharField()
    file = serializers.CharField()
    created_at = serializers.DateTimeField()
    dry_run = serializers.BooleanField()
    status = serializers.ChoiceField(
        Status.values, help_text="`rejected` is bad input; `failed` is the portal's fault."
    )
    percent = serializers.IntegerField()
    error_count = serializers.IntegerField()
    skipped_by_cause = serializers.DictField(child=serializers.IntegerField())
    ignored_columns = serializers.ListField(child=serializers.CharField())


class ImportSerializer(ImportSummarySerializer):
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]


def summary(upload: Upload) -> dict[str, Any]:
    own = {name: getattr(upload, name) for name in ("id", "dataset", "created_at", "dry_run", "status", "percent")}
    nothing = {**dict.fromkeys((*uploads.COUNTS, "error_count"), 0), "needs_reason": False}
    return {**own, "file": upload.file.name, **nothing, "skipped_by_cause": {}, "ignored_columns": [], **upload.report}


@extend_schema(tags=["imports"])
class Imports(StudyView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="List imports",
        operation_id="imports_list",
        parameters=[OpenApiParameter("cursor")],
        responses=answers(page_of("Import", ImportSummarySerializer)),
    )
    def get(self, request: Request, study_id: int) -> Response:
        paging = NewestFirst()
        page = paging.paginate_queryset(uploads.uploads_for(self.access).defer("errors"), request) or []
        return paging.get_paginated_response([summary(upload) for upload in page])

    @extend_schema(summary="Upload a file", request=UploadSerializer, responses=answers(ImportSerializer, 202))
    def post(self, request: Request, study_id: int) -> Response:
        self.access.require_editor()
        options = valid(UploadSerializer, request)
        file, dataset = options.pop("file"), DATASETS[options.pop("dataset")]
        uploads.check_size(file.size)
        upload = uploads.submit(access=self.access, dataset=dataset, name=file.name, content=file.read(), **options)
        return Response({**summary(upload), "errors": []}, status=202)


@extend_schema(tags=["imports"])
class OneImport(StudyView):
    @extend_schema(summary="See how an import went", responses=answers(ImportSerializer))
    def get(self, request: Request, study_id: int, upload_id: int) -> Response:
        upload = get_object_or_404(uploads.uploads_for(self.access), pk=upload_id)
        return Response({**summary(upload), "errors": upload.errors})
