"""The three diagnoses of the papers, under the names that studies give them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from natsort import natsort_key

from apps.records.cells import fold

AD, MCI, CONTROL = STAGES = "AD", "MCI", "control"
_NAMES = {
    AD: ("AD", "Alzheimer", "Alzheimer's", "Alzheimer's disease", "AD dementia", "dementia"),
    MCI: ("MCI", "aMCI", "LMCI", "mild cognitive impairment"),
    CONTROL: ("CN", "NC", "NL", "HC", "CU", "normal", "control", "healthy", "cognitively normal"),
}
_STAGE = {fold(name): stage for stage, names in _NAMES.items() for name in names}


def stage(diagnosis: str) -> str:
    """AD, MCI, CONTROL, or "" for any other diagnosis."""
    return _STAGE.get(fold(diagnosis), "")


def in_order(diagnoses: Iterable[str]) -> list[str]:
    """As the papers' columns: AD, MCI, controls, and then any others."""
    return sorted(set(diagnoses), key=_place)


@lru_cache(256)
def _place(name: str) -> tuple[int, Any, str]:
    return (*STAGES, "").index(stage(name)), natsort_key(name), name
