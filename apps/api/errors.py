"""Every refusal has one shape: {"errors": [{"row", "column", "value", "message"}]}."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation, ValidationError
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from apps.records.problems import Conflict, Problem, Rejected, problem

_NOT_COLUMNS = ("detail", "non_field_errors", "__all__")


def _refusal(problems: Iterable[Problem], status: int) -> Response:
    return Response({"errors": [found._asdict() for found in problems]}, status=status)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Rejected):
        return _refusal(error.problems, 409 if isinstance(error, Conflict) else 400)
    if isinstance(error, SuspiciousOperation):  # Django's limits on the size of a form or a query
        return _refusal([problem("The request has too many fields, or one that is too large.")], 400)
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
