import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("process", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("role", models.CharField(max_length=20)),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=30)),
                ("queue", models.CharField(max_length=20)),
                ("study_id", models.BigIntegerField(db_index=True, null=True)),
                ("key", models.CharField(max_length=100)),
                ("lane", models.CharField(db_index=True, max_length=200)),
                ("priority", models.SmallIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("errors", models.SmallIntegerField(default=0)),
                ("failed_at", models.DateTimeField(null=True)),
                ("cause", models.CharField(blank=True, max_length=100)),
                ("request_id", models.CharField(blank=True, max_length=36)),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("lane", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("owner", models.UUIDField()),
                ("expires_at", models.DateTimeField()),
            ],
        ),
    ]
