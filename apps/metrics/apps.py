from django.apps import AppConfig


class MetricsConfig(AppConfig):
    name = "apps.metrics"

    def ready(self) -> None:
        from apps.jobs import queue
        from apps.metrics import runs, targets
        from apps.records import datasets
        from apps.records.ingest import batch_added
        from apps.studies import tabs

        datasets.register(targets.TARGETS)
        # In order, so that one large study never occupies more than one worker.
        queue.register(queue.Kind(runs.JOB, queue.METRICS, runs.prepare, in_order=True, sweep=runs.sweep))
        batch_added.connect(runs.enqueue_for_batch)
        tabs.register(tabs.Tab(80, "All results", "results"))
