"""Every refusal has one shape: {"errors": [{"row", "column", "value", "message"}]}."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from apps.records.problems import Problem, Rejected, problem

_NOT_COLUMNS = ("detail", "non_field_errors", "__all__")


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Rejected):
        return Response({"errors": [found._asdict() for found in error.problems]}, status=400)
    if isinstance(error, ValidationError):
        error = exceptions.ValidationError(as_serializer_error(error))
    response = exception_handler(error, context)
    if response is not None:
        response.data = {"errors": [found._asdict() for found in _problems(response.data)]}
    return response


def _problems(detail: Any, column: str | None = None) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(inner, column or (None if name in _NOT_COLUMNS else str(name)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, column)
    else:
        yield problem(str(detail), column=column)
