import gc
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from metrics_portal.logs import capture_the_rest


class PortalLog(Logger):
    """Hands Gunicorn's messages to the portal's log. Its own handler would print a failed request's path."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class WebServer(BaseApplication):
    """Gunicorn, serving the portal from this process's already loaded code."""

    def __init__(self, **options: Any) -> None:
        self.options = {
            "workers": settings.WEB_WORKERS,
            # Most of them may be waiting for SQLite's write lock, and pages must still be served.
            "threads": 8,
            "worker_class": "gthread",
            "graceful_timeout": 3,
            "loglevel": "warning",
            "logger_class": PortalLog,
            "preload_app": True,
            "control_socket_disable": True,
            **options,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        reverse("portfolio")  # imports every view now, rather than in each worker's first request
        handler = WSGIHandler()
        capture_the_rest()
        gc.freeze()  # or a request would now and then wait for the collector to walk every library
        return handler
