import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("metrics", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="resultrow",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="metrics.run",
            ),
        ),
        migrations.AddIndex(
            model_name="resultrow",
            index=models.Index(
                fields=["run", "by", "endpoint", "metric", "band_only", "subjects"], name="result_labels"
            ),
        ),
        migrations.AddIndex(
            model_name="resultrow",
            index=models.Index(condition=models.Q(("headline", True)), fields=["run"], name="result_headlines"),
        ),
    ]
