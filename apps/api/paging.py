from typing import Any

from django.core.exceptions import ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.formats import wants_csv
from apps.records.problems import Rejected, problem

#: A CSV has nowhere to link its next page.
WHOLE = 10**9


class NewestFirst(CursorPagination):
    ordering = ("-created_at", "id")
    page_size = 200

    def get_page_size(self, request: Request) -> int | None:
        return WHOLE if wants_csv(request) else self.page_size

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        try:
            return super().paginate_queryset(queryset, request, view) or []
        except (NotFound, OverflowError, ValidationError, ValueError):
            raise Rejected(problem("Use the link that the previous page gave.", column="cursor")) from None

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self.get_next_link(), "results": data})
