"""Every refusal has one shape: {"errors": [{"row", "column", "value", "message"}]}."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.signals import got_request_exception
from django.db import OperationalError
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from apps.records.problems import Conflict, Problem, Rejected, problem

logger = logging.getLogger(__name__)
_NOT_COLUMNS = ("detail", "non_field_errors", "__all__")


def refusal(problems: Iterable[Problem], status: int, headers: dict[str, str] | None = None) -> Response:
    return Response({"errors": [found._asdict() for found in problems]}, status=status, headers=headers)


def handle(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, Rejected):
        return refusal(error.problems, 409 if isinstance(error, Conflict) else 400)
    if isinstance(error, SuspiciousOperation):  # Django's limits on the size of a form or a query
        return refusal([problem("The request has too many fields, or one that is too large.")], 400)
    if isinstance(error, ValidationError):
        error = exceptions.ValidationError(as_serializer_error(error))
    response = exception_handler(error, context)
    if response is None:
        return _our_fault(error, context["request"])
    response.data = {"errors": [found._asdict() for found in _problems(response.data)]}
    return response


def _our_fault(error: Exception, request: Request) -> Response:
    got_request_exception.send(None, request=request._request)
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    if isinstance(error, OperationalError):
        return refusal([problem("The database is busy or away. Send this again.")], 503, {"Retry-After": "5"})
    return refusal([problem("The portal failed. If it does so again, tell your site administrator.")], 500)


def _problems(detail: Any, column: str | None = None) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(inner, column or (None if name in _NOT_COLUMNS else str(name)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, column)
    else:
        yield problem(str(detail), column=column)
