from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "apps.records"

    def ready(self) -> None:
        from apps.studies import tabs

        tabs.register(tabs.Tab(90, "Data", "datasets"))
