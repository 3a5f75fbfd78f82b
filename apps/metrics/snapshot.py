"""An analysis's inputs: typed frames as of one version, with codes in place of readers' names."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd
from django.db.models import Q

from apps.records import sql
from apps.records.datasets import DATASETS, Dataset
from apps.records.store import Stored
from apps.records.terms import READER, reader_names

#: Frames by dataset, with rows in no particular order. Dates are datetime64, numbers are floats, and the rest are
#: plain objects. A reader column is categorical: its categories are codes, in the order of the readers' names, so
#: that a pair sorted by category has the order and the sign that the unblinded see.
Snapshot = Mapping[str, pd.DataFrame]
#: By dataset: picks the rows that analyses need, where a study stores many more.
NARROWED: dict[str, Callable[[Stored], Q]] = {}


def take(stored: Stored, names: Iterable[str]) -> Snapshot:
    readers = reader_names([stored.study_id])[stored.study_id]
    return {name: typed(DATASETS[name], _rows(stored, name), readers) for name in names}


def _rows(stored: Stored, name: str) -> pd.DataFrame:
    if name not in NARROWED:
        return stored.rows(name)
    return sql.fetch(stored.query(name).filter(NARROWED[name](stored)), list(DATASETS[name].columns))


def typed(dataset: Dataset, rows: pd.DataFrame, readers: Mapping[str, str]) -> pd.DataFrame:
    codes = sorted(readers, key=readers.__getitem__)
    columns = {}
    for name, column in dataset.columns.items():
        values = rows[name]
        if dataset.terms.get(name) == READER:
            positions = pd.Index([readers[code] for code in codes], dtype=object).get_indexer(values)
            values = pd.Series(pd.Categorical.from_codes(positions, codes, ordered=True))
        elif column.kind == "date":
            positions, days = pd.factorize(values)
            values = pd.Series(pd.DatetimeIndex([*days, None]).as_unit("s")[positions])
        elif column.kind in ("integer", "number"):
            values = values.astype(float)
        columns[name] = values
    return pd.DataFrame(columns, copy=False)
