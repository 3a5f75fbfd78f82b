"""Listing and writing the rows of any dataset. The serializers only describe rows; `ingest()` checks them."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from apps.api import retries
from apps.api.base import StudyView, WrittenSerializer, answers, known_filters, page_of, valid
from apps.api.formats import wants_csv
from apps.records import listing
from apps.records.columns import Column
from apps.records.datasets import Dataset
from apps.records.garbage import no_collection
from apps.records.planning import Write
from apps.records.problems import Rejected, problem
from apps.records.table import Table

MAX_ROWS = 10_000
MAX_NAMES = 100
PAGE_SIZE = 1_000
_TYPES: dict[str, dict[str, Any]] = {
    "date": {"type": "string", "format": "date"},
    "boolean": {"type": "boolean"},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "list": {"type": "array", "items": {"type": "string"}},
}


class Records(serializers.Field):
    """A list of objects, taken as it is: a serializer for each row would cost twenty times the write."""

    def to_internal_value(self, data: Any) -> Table:
        if not isinstance(data, list) or len(data) > MAX_ROWS:
            raise serializers.ValidationError(f"Send a list of at most {MAX_ROWS:,} rows. For more, upload a file.")
        if set(map(type, data)) - {dict}:
            strays = [number for number, row in enumerate(data, 1) if not isinstance(row, dict)]
            raise Rejected(*(problem("Each row is an object of columns and values.", number) for number in strays))
        if len(set().union(*data)) > MAX_NAMES:
            raise serializers.ValidationError("The rows name too many columns. Use the dataset's own.")
        return Table.of(data)


class WriteSerializer(serializers.Serializer):
    rows = Records(default=Table)
    withdraw = Records(default=Table)
    reason = serializers.CharField(
        default="", allow_blank=True, max_length=500, help_text="Needed to correct or withdraw."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Check and count, and store nothing.")
    seen_version = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=0,
        help_text="The study's version when you last read it. The answer is 409 if this would change a newer row.",
    )


class Rows(StudyView):
    dataset: Dataset

    def get(self, request: Request, study_id: int) -> HttpResponse:
        self.dataset.require_reader(self.access)
        known_filters(request, *self.dataset.columns, "changed_since", "cursor")
        if wants_csv(request):
            response = listing.as_csv(self.access, self.dataset, request.query_params)
            response["Study-Version"] = self.access.study.version
            return response
        page = listing.page(self.access, self.dataset, request.query_params, PAGE_SIZE)
        rows = [to_json(self.dataset, row) for row in page.rows]
        if "changed_since" in request.query_params:
            rows = [{**shown, "withdrawn": row["withdrawn"]} for shown, row in zip(rows, page.rows, strict=True)]
        following = page.cursor and replace_query_param(request.build_absolute_uri(), "cursor", page.cursor)
        return Response({"version": page.version, "next": following, "results": rows})

    @no_collection()
    def post(self, request: Request, study_id: int) -> Response:
        self.dataset.require_writer(self.access)
        body = valid(WriteSerializer, request)
        if not {"rows", "withdraw"} & set(request.data):
            raise Rejected(problem("Send `rows`, `withdraw` or both."))
        dry_run = body.pop("dry_run")
        return Response(retries.write_once(request, Write(self.access, self.dataset, **body), dry_run=dry_run))


def to_json(dataset: Dataset, row: dict[str, Any]) -> dict[str, Any]:
    return {**{name: column.to_json(row[name]) for name, column in dataset.columns.items()}, "batch": row["batch"]}


def _field(column: Column) -> serializers.Field:
    schema = dict(_TYPES.get(column.kind, {"type": "string"}))
    if column.choices:
        schema["enum"] = [*column.choices, *([""] if column.default == "" and not column.required else [])]
    described = extend_schema_field(schema)(type("Cell", (serializers.Field,), {}))
    return described(
        required=column.required, allow_null=column.default is None and not column.required, help_text=column.help
    )


@cache
def row_serializer(dataset: Dataset, keys_only: bool = False) -> type[serializers.Serializer]:
    fields = {name: _field(column) for name, column in dataset.columns.items() if not keys_only or name in dataset.key}
    if not keys_only:
        fields["batch"] = serializers.IntegerField(read_only=True, help_text="The study's version that wrote this row.")
    return type(f"{dataset.model.__name__}{'Key' if keys_only else ''}Serializer", (serializers.Serializer,), fields)


def list_schema(dataset: Dataset) -> Any:
    withdrawn = serializers.BooleanField(required=False, help_text="Only with `changed_since`.")
    row = type(f"{dataset.model.__name__}ListedSerializer", (row_serializer(dataset),), {"withdrawn": withdrawn})
    version = serializers.IntegerField(help_text="The study's version that every page of this list shows.")
    since = OpenApiParameter(
        "changed_since", int, description="An earlier list's `version`: only later changes, withdrawals included."
    )
    return extend_schema(
        summary=f"List the current {dataset.title.lower()}",
        description=f"{dataset.about} Any column is a filter.",
        operation_id=f"{dataset.name}_list",
        tags=[dataset.name],
        parameters=[*(OpenApiParameter(name) for name in (*dataset.columns, "cursor")), since],
        responses=answers(page_of(dataset.model.__name__, row, version=version)),
    )


def view_of(dataset: Dataset) -> type[Rows]:
    body = {
        "rows": row_serializer(dataset)(many=True, required=False, help_text=f"At most {MAX_ROWS:,}."),
        "withdraw": row_serializer(dataset, keys_only=True)(many=True, required=False),
    }
    write_schema = extend_schema(
        summary=f"Add, correct or withdraw {dataset.title.lower()}",
        description=f"All or nothing. The key is {', '.join(dataset.key)}. A column left out keeps its stored value.",
        operation_id=f"{dataset.name}_write",
        tags=[dataset.name],
        request=type(f"{dataset.model.__name__}WriteSerializer", (WriteSerializer,), body),
        parameters=[retries.PARAMETER],
        responses=answers(WrittenSerializer),
    )
    view = type(f"{dataset.model.__name__}Rows", (Rows,), {"dataset": dataset})
    return extend_schema_view(get=list_schema(dataset), post=write_schema)(view)
