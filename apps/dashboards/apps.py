from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "apps.dashboards"

    def ready(self) -> None:
        from apps.studies import tabs

        tabs.register(tabs.Tab(0, "Overview", "study"))
