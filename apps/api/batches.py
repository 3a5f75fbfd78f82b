"""A study's history, a write at a time."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import StudyView, WrittenSerializer, answers, page_of, valid
from apps.api.paging import NewestFirst
from apps.api.retries import answer_of
from apps.records import store, undoing
from apps.records.models import Batch
from apps.studies.access import Access


class BatchSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    dataset = serializers.CharField()
    at = serializers.DateTimeField()
    user = serializers.CharField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    withdrawn = serializers.IntegerField()
    undoes = serializers.IntegerField(allow_null=True, help_text="The version that it takes back.")
    reason = serializers.CharField(allow_null=True, allow_blank=True, help_text="Null for the blinded.")
    source = serializers.CharField(allow_null=True, allow_blank=True, help_text="Null for the blinded.")  # type: ignore[assignment]
    file = serializers.CharField(allow_null=True, help_text="Its name. Null for the blinded.")


class UndoSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=500)


class UndoneSerializer(WrittenSerializer):
    kept = serializers.IntegerField(help_text="Rows that stay, because a later batch changed them.")


class ByVersion(NewestFirst):
    ordering = ("-version", "id")


def _described(access: Access, batch: Batch) -> dict[str, Any]:
    names = ("version", "dataset", "at", "added", "changed", "withdrawn", "undoes")
    private = {"reason": batch.reason, "source": batch.source, "file": batch.file and batch.file.name}
    shown = private if access.unblinded else dict.fromkeys(private)
    return {**{name: getattr(batch, name) for name in names}, "user": str(batch.user), **shown}


@extend_schema(tags=["batches"])
class Batches(StudyView):
    @extend_schema(
        summary="List the writes to a study, newest first",
        operation_id="batches_list",
        parameters=[OpenApiParameter("cursor")],
        responses=answers(page_of("Batch", BatchSerializer)),
    )
    def get(self, request: Request, study_id: int) -> Response:
        paging = ByVersion()
        page = paging.paginate_queryset(store.batches_for(self.access), request)
        return paging.get_paginated_response([_described(self.access, batch) for batch in page])


@extend_schema(tags=["batches"])
class OneBatch(StudyView):
    @extend_schema(summary="Fetch a batch", responses=answers(BatchSerializer))
    def get(self, request: Request, study_id: int, version: int) -> Response:
        return Response(_described(self.access, get_object_or_404(store.batches_for(self.access), version=version)))


@extend_schema(tags=["batches"])
class Undo(StudyView):
    @extend_schema(summary="Undo a batch", request=UndoSerializer, responses=answers(UndoneSerializer))
    def post(self, request: Request, study_id: int, version: int) -> Response:
        self.access.require_editor()
        batch = get_object_or_404(store.batches_for(self.access), version=version)
        done, kept = undoing.undo(self.access, batch, valid(UndoSerializer, request)["reason"])
        return Response({**answer_of(done), "kept": kept})
