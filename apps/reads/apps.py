from django.apps import AppConfig


class ReadsConfig(AppConfig):
    name = "apps.reads"

    def ready(self) -> None:
        from apps.metrics import declarations
        from apps.reads.datasets import ADJUDICATIONS, ENDPOINTS, READER_SLOTS, READS
        from apps.reads.metrics import READERS
        from apps.records import datasets
        from apps.studies import tabs

        datasets.register(READS, ADJUDICATIONS, READER_SLOTS, ENDPOINTS)
        declarations.register(READERS)
        tabs.register(tabs.Tab(30, "Reader agreement", "agreement"))
