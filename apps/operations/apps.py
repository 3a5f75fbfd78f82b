from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "apps.operations"

    def ready(self) -> None:
        from apps.studies import tabs

        tabs.register_link(tabs.Link(90, "Status", "status", lambda user: user.is_site_admin))
