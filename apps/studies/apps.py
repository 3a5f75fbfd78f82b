from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "apps.studies"

    def ready(self) -> None:
        from apps.accounts.invitations import accepted
        from apps.studies import grants, tabs

        accepted.connect(grants.list_invited_studies)
        tabs.register(tabs.Tab(95, "Access", "study-access"))
