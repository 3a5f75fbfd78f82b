from django.apps import AppConfig


class AcquisitionConfig(AppConfig):
    name = "apps.acquisition"

    def ready(self) -> None:
        from apps.acquisition.amendments import AMENDMENT_COUNTS
        from apps.acquisition.datasets import AMENDMENTS, EXAMS, MODALITIES
        from apps.acquisition.exams import EXAM_QUALITY
        from apps.metrics import declarations
        from apps.records import datasets
        from apps.studies import tabs

        datasets.register(AMENDMENTS, EXAMS, MODALITIES)
        declarations.register(AMENDMENT_COUNTS, EXAM_QUALITY)
        tabs.register(tabs.Tab(20, "Amendments", "amendments"))
        tabs.register(tabs.Tab(25, "Exam quality", "exam-quality"))
