"""The order of a subject's visits."""

import re

import numpy as np
import pandas as pd
from natsort import natsort_key

from apps.records.cells import fold
from apps.stats.estimate import Ints

_FIRST = ("screen", "baseline")


def label_order(label: str) -> tuple[int, tuple[object, ...]]:
    """Screening, then baseline, then naturally: Week 6 before Week 12."""
    folded = fold(label)
    stage = next((at for at, word in enumerate(_FIRST) if re.search(word, folded)), len(_FIRST))
    return stage, natsort_key(folded)


def visit_ranks(rows: pd.DataFrame) -> Ints:
    """For rows with `subject`, `visit` and `scan_date`, a number that orders each subject's visits.

    Scan dates decide where all of the subject's visits have one, and labels otherwise.
    """
    visit, labels = pd.factorize(rows["visit"])
    by_label = np.argsort(sorted(range(len(labels)), key=lambda at: (label_order(labels[at]), labels[at])))[visit]
    subject = pd.factorize(rows["subject"])[0]
    dates = rows["scan_date"].groupby(subject * len(labels) + visit).transform("min")
    dated = dates.notna().groupby(subject).transform("all").to_numpy()
    days = np.where(dated, dates.to_numpy("datetime64[D]").astype(np.int64), 0)
    return np.unique(days * len(labels) + by_label, return_inverse=True)[1]
