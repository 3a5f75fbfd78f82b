from django.apps import AppConfig


class FindingsConfig(AppConfig):
    name = "apps.findings"

    def ready(self) -> None:
        from apps.findings import digest, raising
        from apps.jobs import queue
        from apps.metrics import runs
        from apps.studies import tabs

        runs.published.connect(raising.follow)
        queue.register(queue.Kind(digest.JOB, queue.METRICS, digest.prepare, sweep=digest.sweep))
        tabs.register(tabs.Tab(5, "Findings", "study-findings"))
        tabs.register_link(tabs.Link(5, "Findings", "findings"))
        tabs.register_link(tabs.Link(50, "Weekly digest", "digest", in_menu=True))
