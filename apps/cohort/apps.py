from django.apps import AppConfig


class CohortConfig(AppConfig):
    name = "apps.cohort"

    def ready(self) -> None:
        from apps.cohort.datasets import OUTCOMES, SUBJECTS
        from apps.records import datasets

        datasets.register(SUBJECTS, OUTCOMES)
