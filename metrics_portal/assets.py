"""Static files, straight from their packages: compressed once, and cached by browsers until they change."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.utils.cache import patch_vary_headers
from whitenoise.middleware import WhiteNoiseMiddleware

TEXT = (".css", ".js", ".svg")


def _content(name: str) -> bytes:
    path = finders.find(name)
    return Path(path).read_bytes() if path else b""


@cache
def _version(name: str) -> str:
    return hashlib.sha256(_content(name)).hexdigest()[:12]


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_content(name), 6)


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return f"{super().url(name)}?v={_version(name)}" if name else super().url(name)


class StaticFiles(WhiteNoiseMiddleware):
    """WhiteNoise compresses and versions only what `collectstatic` wrote, a step that an install doesn't have."""

    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponse:
        name = request.path_info.removeprefix(self.static_prefix)
        response = super().serve(static_file, request)
        patch_vary_headers(response, ["Accept-Encoding"])
        if request.GET.get("v") == _version(name):
            response["Cache-Control"] = "max-age=31536000, public, immutable"
        wanted = request.method == "GET" and re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        if wanted and response.status_code == 200 and name.endswith(TEXT):
            response.streaming_content = [_compressed(name)]
            response["Content-Encoding"] = "gzip"
            response["Content-Length"] = len(_compressed(name))
            response["ETag"] = f"W/{response['ETag']}"
        return response
