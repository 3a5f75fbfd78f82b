from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "apps.imports"

    def ready(self) -> None:
        from apps.imports import uploads
        from apps.jobs import queue
        from apps.studies import tabs

        queue.register(queue.Kind("import", queue.IMPORTS, uploads.prepare, in_order=True, give_up=uploads.give_up))
        tabs.register(tabs.Tab(91, "Imports", "imports", lambda access: access.can_edit))
