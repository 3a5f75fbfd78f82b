from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse
from gunicorn.app.base import BaseApplication


class WebServer(BaseApplication):
    """Gunicorn, serving the portal from this process's already loaded code."""

    def __init__(self, **options: Any) -> None:
        self.options = {
            "workers": 2,
            "threads": 4,
            "worker_class": "gthread",
            "graceful_timeout": 3,
            "loglevel": "warning",
            "preload_app": True,
            "control_socket_disable": True,
            **options,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        reverse("healthz")  # imports every view now, rather than in each worker's first request
        return WSGIHandler()
