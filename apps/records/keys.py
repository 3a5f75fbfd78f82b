"""Matching rows of different tables by their keys."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from apps.records.datasets import Dataset
from apps.records.sheet import Indexes, Mask, Sheet, distinct


def key_ids(names: Sequence[str], *parts: pd.DataFrame | Sheet) -> list[Indexes]:
    """Number the rows of several tables so that those equal in these columns, and only they, share a small number."""
    ids = np.zeros(sum(map(len, parts)), dtype=np.intp)
    size = 1
    for name in names:
        values = np.concatenate([np.asarray(part[name], dtype=object) for part in parts])
        if not np.equal(values, values[:1]).all():
            codes, uniques = distinct(values)
            if size * (len(uniques) + 1) >= 2**62:
                ids, size = pd.factorize(ids)[0], len(ids)
            ids, size = ids * (len(uniques) + 1) + codes + 1, size * (len(uniques) + 1)
    return np.split(pd.factorize(ids)[0], np.cumsum([len(part) for part in parts[:-1]]))


def positions(dataset: Dataset, rows: pd.DataFrame | Sheet, among: pd.DataFrame) -> Indexes:
    """For each row, the position in `among` of one with its key, or -1."""
    own, others = key_ids(dataset.key, rows, among)
    position = np.full(len(rows) + len(among), -1)
    position[others] = np.arange(len(among))
    return position[own]


def agreeing(names: Sequence[str], rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """The rows that equal one of the others in these columns."""
    own, theirs = key_ids(names, rows, others)
    return np.isin(own, theirs)


def key_words(dataset: Dataset, key: Iterable[Any]) -> str:
    words = (dataset.columns[name].to_words(value) for name, value in zip(dataset.key, key, strict=True))
    return " · ".join(filter(None, words))
