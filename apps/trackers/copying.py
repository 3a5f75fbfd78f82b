"""Starting a study from another's settings."""

from django.db import transaction

from apps.records.datasets import DATASETS
from apps.records.ingest import ingest
from apps.records.planning import Plan, Write
from apps.records.store import Stored
from apps.records.undoing import as_table
from apps.studies.access import Access


@transaction.atomic
def copy_settings(model: Access, new: Access) -> list[Plan]:
    """Copy each kind of setting that the new study has none of yet. Those that name readers or subjects stay behind."""
    new.study.refresh_from_db(fields=["version", "dataset_versions"])
    wanted = [each for each in DATASETS.values() if each.is_setting and not each.is_blinded]
    plans = []
    for dataset in sorted(wanted, key=lambda each: each.name != "endpoints"):  # other settings refer to these
        if dataset.name in model.study.dataset_versions and dataset.name not in new.study.dataset_versions:
            rows = Stored.of(model).rows(dataset.name).sort_values(dataset.key)
            # The model goes unnamed, as it may be another sponsor's. A target for a withdrawn endpoint is skipped.
            plans.append(ingest(Write(new, dataset, as_table(dataset, rows), source="Copied", skip_invalid=True)))
    return plans
