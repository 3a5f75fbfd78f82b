"""Endpoints are a dataset, but clients handle them one at a time."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import retries
from apps.api.base import StudyView, answers
from apps.api.rows import Rows, list_schema, row_serializer, to_json
from apps.reads.datasets import ENDPOINTS
from apps.records import listing
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.studies.access import Access

EndpointSerializer = row_serializer(ENDPOINTS)
_REASON = serializers.CharField(
    required=False, allow_blank=True, max_length=500, help_text="Needed to change a stored endpoint."
)
EndpointWriteSerializer = type("EndpointWriteSerializer", (EndpointSerializer,), {"reason": _REASON})


def _stored(access: Access, key: str) -> dict[str, Any]:
    access.study.refresh_from_db(fields=["version"])
    for row in listing.page(access, ENDPOINTS, {"key": key}, 1).rows if key.strip() else []:
        return to_json(ENDPOINTS, row)
    raise Http404("The study has no such endpoint.")


@extend_schema_view(get=list_schema(ENDPOINTS))
class Endpoints(Rows):
    dataset = ENDPOINTS

    @extend_schema(
        summary="Add or correct an endpoint",
        tags=["endpoints"],
        request=EndpointWriteSerializer,
        parameters=[retries.PARAMETER],
        responses=answers(EndpointSerializer, 201),
    )
    def post(self, request: Request, study_id: int) -> Response:
        ENDPOINTS.require_writer(self.access)
        row = dict(request.data)
        reason = _REASON.run_validation(row.pop("reason", ""))
        table = Table.of([row])
        retries.write_once(request, Write(self.access, ENDPOINTS, table, reason=reason))
        return Response(_stored(self.access, table.cells["key"][0] or ""), status=201)


@extend_schema(tags=["endpoints"])
class OneEndpoint(StudyView):
    @extend_schema(summary="Fetch an endpoint", responses=answers(EndpointSerializer))
    def get(self, request: Request, study_id: int, key: str) -> Response:
        return Response(_stored(self.access, key))

    @extend_schema(
        summary="Withdraw an endpoint that has no reads",
        parameters=[OpenApiParameter("reason", required=True)],
        responses=answers(None, 204),
    )
    def delete(self, request: Request, study_id: int, key: str) -> Response:
        ENDPOINTS.require_writer(self.access)
        leaving = Table.of([{"key": _stored(self.access, key)["key"]}])
        ingest(
            Write(
                self.access,
                ENDPOINTS,
                withdraw=leaving,
                reason=_REASON.run_validation(request.query_params.get("reason", "")),
            )
        )
        return Response(status=204)
