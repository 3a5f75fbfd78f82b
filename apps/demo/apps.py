from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "apps.demo"

    def ready(self) -> None:
        from apps.demo import governance, portfolio
        from apps.jobs import queue

        queue.register(portfolio.HISTORY)
        governance.register()
