from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "apps.imports"

    def ready(self) -> None:
        from apps.imports import importing, skipped
        from apps.jobs import queue
        from apps.records.ingest import plan_applied
        from apps.studies import tabs

        kind = queue.Kind("import", queue.IMPORTS, importing.prepare, in_order=True, give_up=importing.give_up)
        queue.register(kind)
        plan_applied.connect(skipped.resolve)
        tabs.register(tabs.Tab(91, "Imports", "imports", lambda access: access.can_edit))
