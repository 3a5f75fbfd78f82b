"""Puts people in place of reader slots."""

import re

import numpy as np
import pandas as pd

from apps.records.cells import fold

_SLOT = re.compile(r"(radiologist|oncologist|reviewer|reader|rad|r)[-_#]?[1-4abc]")


def looks_like_slot(name: str) -> bool:
    return bool(_SLOT.fullmatch(fold(name)))


def with_people(
    reads: pd.DataFrame, adjudications: pd.DataFrame, slots: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if not len(slots):
        return reads, adjudications
    # Reads sent under a person's own name after the mapping could have them read a case twice.
    key = ["subject", "visit", "image", "lesion", "endpoint", "reader", "role", "occasion"]
    mapped = _mapped(reads, slots, "reader")
    if len(clashing := mapped["subject"][mapped.duplicated(key)]):
        slots = slots[~slots["subject"].isin(clashing)]
        mapped = _mapped(reads, slots, "reader")
    return mapped, _mapped(adjudications, slots, "adjudicator", "chosen")


def _mapped(rows: pd.DataFrame, slots: pd.DataFrame, *columns: str) -> pd.DataFrame:
    known = pd.MultiIndex.from_arrays([slots["subject"], slots["slot"].cat.codes])
    people = np.append(slots["reader"].cat.codes, -1)
    for name in columns:
        codes = rows[name].cat.codes
        at = known.get_indexer(pd.MultiIndex.from_arrays([rows["subject"], codes]))
        replaced = pd.Categorical.from_codes(np.where(at < 0, codes, people[at]), dtype=rows[name].dtype)
        rows = rows.assign(**{name: replaced})
    return rows
