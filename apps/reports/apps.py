from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ReportsConfig(AppConfig):
    name = "apps.reports"

    def ready(self) -> None:
        from apps.jobs import queue
        from apps.reports import protection, recomputing, seals
        from apps.studies import tabs

        pre_migrate.connect(protection.make_way, sender=self)
        post_migrate.connect(protection.install, sender=self)
        # Sealing hashes every row of an import, which must not hold up results.
        queue.register(queue.Kind(seals.JOB, queue.IMPORTS, seals.prepare, sweep=seals.sweep))
        queue.register(queue.Kind(recomputing.JOB, queue.METRICS, recomputing.prepare, give_up=recomputing.give_up))
        tabs.register(tabs.Tab(85, "Reports", "reports"))
