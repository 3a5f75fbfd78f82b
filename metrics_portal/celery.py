from celery import Celery, signals

app = Celery("metrics_portal", include=["apps.jobs.tasks"])
app.set_default()  # for other threads too, which would otherwise get an app with no settings
app.config_from_object("django.conf:settings", namespace="CELERY")


@signals.setup_logging.connect
def keep_our_logging(**kwargs: object) -> None:
    """Celery leaves logging alone if this signal has a receiver."""
