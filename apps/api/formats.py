"""Any list as CSV, on `?format=csv` or `Accept: text/csv`. Everything else, refusals included, is JSON."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder

from apps.records.downloads import csv_response


def wants_csv(request: Request) -> bool:
    asked = request.query_params.get("format") == "csv" or request.headers.get("Accept", "").startswith("text/csv")
    return asked and request.method == "GET"


class JSON(BaseRenderer):
    media_type, format, charset = "application/json", "json", None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        if data is None:
            return b""
        try:
            return orjson.dumps(data, JSONEncoder().default, orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS)
        except orjson.JSONEncodeError:  # it takes no integer past 64 bits, which a hopeless trial's size can be
            return JSONRenderer().render(data)


class ListsAsCSV(JSON):
    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        if not renderer_context or not isinstance(data, dict) or "results" not in data:
            return super().render(data, accepted_media_type, renderer_context)
        request, response = renderer_context["request"], renderer_context["response"]
        names = list(dict.fromkeys(name for row in data["results"] for name in row))
        rows = ([_cell(row.get(name)) for name in names] for row in data["results"])
        file = csv_response(request.path.strip("/").rpartition("/")[2], names, rows)
        for header in ("Content-Type", "Content-Disposition"):
            response[header] = file[header]
        if "status" in data:
            response["Study-Status"] = data["status"]
        return file.content


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) and "," not in item for item in value):
        return ", ".join(value)
    return json.dumps(value, cls=JSONEncoder, ensure_ascii=False) if isinstance(value, list | dict) else value


class Negotiation(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = ListsAsCSV() if wants_csv(request) else next(iter(renderers))
        return renderer, renderer.media_type


def describe(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    """Add CSV to every list in the schema, and the one shape of a refusal to every operation."""
    shape = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    parameter = {"name": "format", "in": "query", "schema": {"type": "string", "enum": ["json", "csv"]}}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {
                "4XX": {"description": "The request was refused. A 429 has `Retry-After`.", "content": shape},
                "5XX": {"description": "The portal failed. A 503 has `Retry-After`.", "content": shape},
            }
        content = operations.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        name = content.get("application/json", {}).get("schema", {}).get("$ref", "").rpartition("/")[2]
        if "results" in result["components"]["schemas"].get(name, {}).get("properties", {}):
            content["text/csv"] = {"schema": {"type": "string"}}
            operations["get"].setdefault("parameters", []).append(parameter)
    return result
