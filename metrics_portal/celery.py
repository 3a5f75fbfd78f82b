from celery import Celery

app = Celery("metrics_portal", include=["apps.jobs.tasks"])
app.set_default()  # for other threads too, which would otherwise get an app with no settings
app.config_from_object("django.conf:settings", namespace="CELERY")
