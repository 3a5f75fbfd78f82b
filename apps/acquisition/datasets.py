from collections.abc import Iterable
from itertools import combinations

import numpy as np

from apps.acquisition.models import Amendment, Exam, Modality
from apps.records import store
from apps.records.cells import fold
from apps.records.change import Change
from apps.records.datasets import Dataset
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.studies.access import Access

AMENDMENTS = Dataset(
    name="amendments",
    title="Guideline amendments",
    noun="amendment",
    about="Changes to, and deviations issued from, the sites' image acquisition guidelines.",
    model=Amendment,
    terms={"modality": "modality"},
)

MODALITIES = Dataset(
    name="modalities",
    title="Modalities",
    noun="modality",
    about="The study's imaging modalities, so that one with no amendments counts as 0.",
    model=Modality,
    is_setting=True,
    terms={"modality": "modality"},
)

#: An exam's dates in the order in which they happen, with what happens on each.
STEPS = {"scan_date": "scanned", "received_date": "received", "qc_date": "checked", "read_date": "read"}


def _check_dates(change: Change) -> None:
    rows = change.written
    for earlier, later in combinations(STEPS, 2):
        dated = rows[rows[earlier].notna() & rows[later].notna()]
        early = dated[np.less(dated[later].to_numpy(), dated[earlier].to_numpy())]
        change.reject_all(early, later, f"An exam can't be {STEPS[later]} before it is {STEPS[earlier]}.")
        rows = rows.drop(early.index)


EXAMS = Dataset(
    name="exams",
    title="Exams",
    noun="exam",
    about="One subject's imaging at one visit in one modality: its quality, and its way from the scanner to the read.",
    model=Exam,
    terms={"visit": "visit", "modality": "modality", "site": "site"},
    check=_check_dates,
)


def modalities(access: Access) -> list[str]:
    return sorted(store.rows_for(access, MODALITIES).values_list("modality", flat=True))


def set_modalities(access: Access, names: Iterable[str]) -> None:
    wanted = {fold(name): name for name in names if name.strip()}
    dropped = Table.of({"modality": name} for name in modalities(access) if fold(name) not in wanted)
    rows = Table.of({"modality": name} for name in wanted.values())
    if rows.rows or dropped.rows:
        ingest(Write(access, MODALITIES, rows, dropped, reason="The study's details changed" if dropped.rows else ""))
