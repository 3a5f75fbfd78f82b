from django.apps import AppConfig


class BenchmarksConfig(AppConfig):
    name = "apps.benchmarks"

    def ready(self) -> None:
        from apps.studies import tabs

        tabs.register_link(tabs.Link(10, "Benchmarks", "scorecards"))
        tabs.register_link(tabs.Link(60, "Benchmark sharing", "benchmark-sharing", lambda user: user.is_admin, True))
