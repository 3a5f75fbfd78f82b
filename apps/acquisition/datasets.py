from collections.abc import Iterable

from apps.acquisition.models import Amendment, Modality
from apps.records import store
from apps.records.cells import fold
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


def modalities(access: Access) -> list[str]:
    return sorted(store.rows_for(access, MODALITIES).values_list("modality", flat=True))


def set_modalities(access: Access, names: Iterable[str]) -> None:
    wanted = {fold(name): name for name in names if name.strip()}
    dropped = Table.of({"modality": name} for name in modalities(access) if fold(name) not in wanted)
    rows = Table.of({"modality": name} for name in wanted.values())
    if rows.rows or dropped.rows:
        ingest(Write(access, MODALITIES, rows, dropped, reason="The study's details changed" if dropped.rows else ""))
