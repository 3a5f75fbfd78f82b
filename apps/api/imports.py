import json
from functools import partial
from hashlib import sha256
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import retries
from apps.api.base import CountsSerializer, ProblemSerializer, StudyView, answers, page_of, valid
from apps.api.paging import NewestFirst
from apps.imports import uploads
from apps.imports.models import Status, Upload
from apps.records.datasets import DATASETS
from apps.records.ingest import locked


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
    mapping = serializers.CharField(
        default=None,
        max_length=200_000,
        help_text='JSON, such as {"columns": {"subject": "Patient"}, "constants": {"visit": "Week 8"}}. '
        "Without it, a file from a named source gets the mapping last used for that source and the same columns.",
    )
    mapping_of = serializers.IntegerField(default=None, help_text="The id of an import whose mapping to use.")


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
    source = serializers.CharField(allow_blank=True)  # type: ignore[assignment]
    batch = serializers.IntegerField(allow_null=True, help_text="The version that it wrote, if it changed anything.")
    rows = serializers.IntegerField(help_text="In the file: added + changed + unchanged + skipped + removals.")
    removals = serializers.IntegerField(help_text="Rows that the file itself asks to withdraw.")
    error_count = serializers.IntegerField()
    skipped_by_cause = serializers.DictField(child=serializers.IntegerField())
    ignored_columns = serializers.ListField(child=serializers.CharField())


class ImportSerializer(ImportSummarySerializer):
    mapping = serializers.DictField(help_text="As given or saved.")
    understood = serializers.DictField(help_text="How the file was read, and what is still open.")
    preview = serializers.DictField(help_text="Of a dry run: the new subjects and labels, and the first changes.")
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]


def summary(upload: Upload) -> dict[str, Any]:
    names = ("id", "dataset", "created_at", "dry_run", "status", "percent", "source", "batch")
    return {**{name: getattr(upload, name) for name in names}, "file": upload.file.name, **upload.outcome}


def _in_full(upload: Upload) -> dict[str, Any]:
    details = {name: getattr(upload, name) for name in Upload.DETAILS}
    return {**summary(upload), "mapping": upload.mapping or {}, **details}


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
        page = paging.paginate_queryset(uploads.uploads_for(self.access).defer(*Upload.DETAILS), request)
        return paging.get_paginated_response([summary(upload) for upload in page])

    @extend_schema(
        summary="Upload a file",
        request=UploadSerializer,
        parameters=[retries.PARAMETER],
        responses=answers(ImportSerializer, 202),
    )
    def post(self, request: Request, study_id: int) -> Response:
        self.access.require_editor()
        options = valid(UploadSerializer, request)
        file, dataset = options.pop("file"), DATASETS[options.pop("dataset")]
        dataset.require_writer(self.access)
        uploads.check_size(file.size)
        content = file.read()
        submit = partial(
            uploads.submit, access=self.access, dataset=dataset, name=file.name, content=content, **options
        )
        if not request.headers.get(retries.HEADER, "").strip() or options["dry_run"]:
            return Response(_in_full(submit()), status=202)
        attempt = retries.Attempt.of(
            request,
            self.access,
            json.dumps([dataset.name, options], sort_keys=True).encode() + sha256(content).digest(),
        )
        with transaction.atomic():
            locked(study_id)
            if not (answer := attempt.earlier_answer()):
                attempt.keep(answer := {"id": submit(is_new=True).pk})
        return Response(_in_full(uploads.uploads_for(self.access).get(pk=answer["id"])), status=202)


@extend_schema(tags=["imports"])
class OneImport(StudyView):
    @extend_schema(summary="See how an import went", responses=answers(ImportSerializer))
    def get(self, request: Request, study_id: int, upload_id: int) -> Response:
        upload = get_object_or_404(uploads.uploads_for(self.access), pk=upload_id)
        return Response(_in_full(upload))
