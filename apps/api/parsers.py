from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any

from django.conf import settings
from rest_framework import parsers
from rest_framework.exceptions import ParseError


class JSONParser(parsers.JSONParser):
    """Takes only an object, within the stated size."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if parser_context and int(parser_context["request"].META.get("CONTENT_LENGTH") or 0) > limit:
            raise ParseError(f"The body is larger than {limit // 2**20} MB. Send fewer rows, or upload a file.")
        content = stream.read()
        if isinstance(parser_context, dict):
            parser_context["body"] = content  # by which `retries` knows the request again
        try:
            body = super().parse(BytesIO(content), media_type, parser_context)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        if not isinstance(body, dict):
            raise ParseError("Send a JSON object.")
        return body
