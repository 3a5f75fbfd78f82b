from django.apps import AppConfig


class VolumetryConfig(AppConfig):
    name = "apps.volumetry"

    def ready(self) -> None:
        from apps.records import datasets
        from apps.volumetry.datasets import SETTINGS, VOLUMES

        datasets.register(VOLUMES, SETTINGS)
