"""Run as `python -m bench.peers.writes PEER ROWS` with a portal's environment. It prints the seconds taken.

Each peer writes the portal's own `Read` model in a transaction that is rolled back.
"""

import os
import sys
import time
from collections.abc import Callable

import django

from bench.trials import COLUMNS, as_csv, reads

STORED = {"study_id": 1, "batch": 1, "withdrawn": False}
Rows = list[tuple[str, ...]]


def import_export(rows: Rows) -> Callable[[], object]:
    """With bulk inserts and no diffs, its quickest way that still finds the rows already stored."""
    import tablib
    from import_export.resources import ModelResource

    from apps.reads.models import Read

    class Resource(ModelResource):
        class Meta:
            model, fields, import_id_fields = Read, COLUMNS, COLUMNS[:4]
            use_bulk = skip_diff = True

        def get_queryset(self) -> object:
            return Read.objects.filter(study_id=1)

        def init_instance(self, row: object = None) -> Read:
            return Read(**STORED)

    content = as_csv(rows)
    return lambda: Resource().import_data(tablib.Dataset().load(content.decode(), "csv"), raise_errors=True)


def model_serializer(rows: Rows) -> Callable[[], object]:
    from rest_framework.serializers import ModelSerializer

    from apps.reads.models import Read

    class Serializer(ModelSerializer):
        class Meta:
            model, fields = Read, COLUMNS

    def save() -> None:
        serializer = Serializer(data=[dict(zip(COLUMNS, row, strict=True)) for row in rows], many=True)
        serializer.is_valid(raise_exception=True)
        serializer.save(**STORED)

    return save


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "metrics_portal.settings"
    django.setup()
    from django.db import transaction

    work = {"import_export": import_export, "model_serializer": model_serializer}[sys.argv[1]](reads(int(sys.argv[2])))
    with transaction.atomic():
        start = time.perf_counter()
        work()
        print(time.perf_counter() - start)
        transaction.set_rollback(True)
