"""Which named source each stored row came from."""

import numpy as np
import pandas as pd

from apps.records.cells import fold
from apps.records.datasets import Dataset
from apps.records.keys import positions
from apps.records.models import Batch
from apps.records.sheet import Mask
from apps.records.store import Stored


def came_from(source: str, dataset: Dataset, study_id: int, rows: pd.DataFrame) -> Mask:
    """The stored rows that `source` wrote last. One that an undo put back has the source that it had before."""
    batches = Batch.objects.filter(study_id=study_id, dataset=dataset.name).order_by("-version")
    origins, own = rows["batch"].to_numpy(dtype=np.int64, copy=True), []
    for version, name, undoes in batches.values_list("version", "source", "undoes"):
        if undoes and (restored := origins == version).any():
            before = Stored(study_id, undoes - 1).rows(dataset.name)
            origins[restored] = before["batch"].to_numpy()[positions(dataset, rows[restored], before)]
        elif fold(name) == fold(source):
            own.append(version)
    return np.isin(origins, own)
