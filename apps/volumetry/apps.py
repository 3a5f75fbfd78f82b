from django.apps import AppConfig


class VolumetryConfig(AppConfig):
    name = "apps.volumetry"

    def ready(self) -> None:
        from apps.metrics import declarations, snapshot
        from apps.records import datasets
        from apps.studies import tabs
        from apps.volumetry.analyses import ANALYSES
        from apps.volumetry.datasets import SETTINGS, VOLUMES
        from apps.volumetry.options import analysed_volumes
        from apps.volumetry.views import has_tab

        datasets.register(VOLUMES, SETTINGS)
        snapshot.NARROWED[VOLUMES.name] = analysed_volumes
        declarations.register(*ANALYSES)
        tabs.register(tabs.Tab(50, "Volumetry", "volumetry", has_tab))
