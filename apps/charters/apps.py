from django.apps import AppConfig


class ChartersConfig(AppConfig):
    name = "apps.charters"

    def ready(self) -> None:
        from apps.charters.metrics import CHARTER
        from apps.charters.milestones import MILESTONES
        from apps.metrics import declarations
        from apps.records import datasets
        from apps.studies import tabs

        datasets.register(MILESTONES)
        declarations.register(CHARTER)
        tabs.register(tabs.Tab(10, "Charter", "charter"))
