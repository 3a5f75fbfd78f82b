from django.apps import AppConfig


class TrackersConfig(AppConfig):
    name = "apps.trackers"

    def ready(self) -> None:
        from apps.jobs import queue
        from apps.studies import tabs
        from apps.trackers import importing

        queue.register(queue.Kind(importing.JOB, queue.IMPORTS, importing.prepare, give_up=importing.give_up))
        link = tabs.Link(
            60, "Import a tracker", "trackers", lambda user: bool(user.organization_id) and user.may_write, in_menu=True
        )
        tabs.register_link(link)
