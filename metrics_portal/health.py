"""Liveness and readiness. They come before every other check, since a probe may use plain HTTP and any host name."""

from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, HttpResponse

from apps.jobs.models import Job
from metrics_portal.middleware import View


class Probes:
    def __init__(self, get_response: View) -> None:
        self.get_response = get_response
        self.is_migrated = False

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path not in ("/livez", "/healthz"):
            return self.get_response(request)
        obstacle = self.obstacle() if request.path == "/healthz" else ""
        headers = {"Content-Type": "text/plain", "Cache-Control": "no-store"}
        return HttpResponse(f"{obstacle or 'ok'}\n", status=503 if obstacle else 200, headers=headers)

    def obstacle(self) -> str:
        """Redis and the workers are no part of it: pages and writes don't need them."""
        try:
            if not self.is_migrated:
                executor = MigrationExecutor(connection)
                if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    return "database not migrated"
                self.is_migrated = True
            Job.objects.exists()
        except Error:
            return "database unavailable"
        return ""
