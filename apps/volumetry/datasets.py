"""Volumes, and the settings of their analyses."""

import re

import numpy as np
import pandas as pd

from apps.cohort.missing import may_be_missing
from apps.records import cells
from apps.records.change import Change
from apps.records.datasets import Dataset
from apps.records.problems import problem
from apps.records.sheet import Sheet
from apps.records.store import Stored
from apps.volumetry import anatomy
from apps.volumetry.models import Volume, VolumetrySetting

MOST_STRUCTURES = 12
NOMINAL_FIELDS = (1.5, 3.0, 7.0)
_FIELD = re.compile(r"(\d{1,2}(?:[.,]\d+)?)(?:t|tesla)?", re.ASCII)
_SIDES = {
    "left": ("l", "lh"),
    "right": ("r", "rh"),
    "total": ("both", "bilateral", "sum"),
}
_UNITS = {"mm3": ("mm^3", "µl", "ul"), "cm3": ("cm^3", "cc"), "ml": ()}
_QC = {"pass": ("passed", "ok"), "fail": ("failed",)}


def _choice(others: dict[str, tuple[str, ...]]) -> cells.Parser:
    return cells.one_of({spelling: code for code in others for spelling in (code, *others[code])}, others)


def field_strength(cell: str) -> str:
    """Scanners report their true field, such as 1.494 or 2.894, which stands for the nominal one."""
    found = _FIELD.fullmatch(cells.fold(cell))
    tesla = round(float(found[1].replace(",", ".")), 3) if found else 0
    if not 0 < tesla <= 21:
        raise ValueError("Use the field strength in tesla, such as 1.5 or 3.")
    return cells.number_text(next((usual for usual in NOMINAL_FIELDS if abs(tesla / usual - 1) < 0.04), tesla))


def _to_cubic_millimetres(sheet: Sheet, stored: Stored) -> None:
    larger = sheet.filled("unit") & (sheet["unit"] != "mm3")
    if larger.any():
        for name in ("volume", "icv"):
            sheet.convert(name, lambda value: round(value * 1000, 9), larger)
        sheet.set("unit", "mm3", larger)


def _check_volumes(change: Change) -> None:
    rows = change.written[change.written["qc"] != "fail"]
    volume = rows["volume"].astype(float)
    if len(rows) > 1 and volume.isna().all():
        change.problems.append(problem("Add the volumes: each scan needs one, unless its QC is fail.", column="volume"))
        return
    change.reject_all(rows[volume.isna()], "volume", "Give the volume, or set the scan's QC to fail.")
    change.reject_all(rows[volume < 0], "volume", "A volume can't be negative. For a failed scan, set QC to fail.")
    usual = rows["structure"].map(anatomy.USUAL).astype(float) * np.where(rows["side"] == "total", 2, 1)
    change.reject_all(
        rows[(volume == 0) & usual.notna()], "volume", "This structure can't be 0. For a failed scan, set QC to fail."
    )
    _check_unit(change, rows, "volume", volume.where(volume > 0), usual)
    _check_unit(change, rows, "icv", rows["icv"].astype(float), pd.Series(anatomy.USUAL_ICV, rows.index))


def _check_unit(change: Change, rows: pd.DataFrame, column: str, values: pd.Series, usual: pd.Series) -> None:
    small = values * anatomy.TOLERATED <= usual
    large = (values >= usual * anatomy.TOLERATED) | (values > anatomy.LARGEST)
    for wrong, fault, advice in (
        (
            small,
            "small",
            "If it is in ml or cm³, say so in the column “unit”, which applies to the volume and the ICV.",
        ),
        (large, "large", "Check its unit, which applies to the volume and the ICV."),
    ):
        for row in rows[wrong].itertuples():
            what = "an ICV" if column == "icv" else f"the {row.structure}"
            change.reject(row, column, f"{getattr(row, column):,.10g} mm³ is far too {fault} for {what}. {advice}")


def _structures(cell: str) -> str:
    names = dict.fromkeys(map(anatomy.structure_name, cells.unpack(cells.labels(cell))))
    if len(names) > MOST_STRUCTURES:
        raise ValueError(f"Choose at most {MOST_STRUCTURES} structures. The others stay stored.")
    return cells.pack(names)


def _check_settings(change: Change) -> None:
    for row in change.written.itertuples():
        if cells.fold(row.control) == cells.fold(row.target):
            change.reject(row, "target", "The target diagnosis must differ from the control diagnosis.")


VOLUMES = Dataset(
    name="volumes",
    title="Volumes",
    noun="volume",
    about="One structure's volume on one scan, as one segmentation method measured it.",
    model=Volume,
    parsers={
        **may_be_missing(Volume, "volume", "icv", "vendor", "model", "qc_reason", field_strength=field_strength),
        "structure": anatomy.structure_name,
        "side": _choice(_SIDES),
        "unit": _choice(_UNITS),
        "qc": _choice(_QC),
    },
    terms={name: name for name in ("visit", "scanner", "method", "vendor", "model", "site")},
    normalize=_to_cubic_millimetres,
    check=_check_volumes,
)

SETTINGS = Dataset(
    name="volumetry_settings",
    title="Volumetry settings",
    noun="set of volumetry settings",
    about="Which structures are analysed, the equivalence margin, and who and what enrichment is about.",
    model=VolumetrySetting,
    is_setting=True,
    parsers={"structures": _structures},
    terms={"method": "method"},
    check=_check_settings,
)
