"""Endpoints and reads, and the checks that keep the two consistent."""

from collections.abc import Iterator

import numpy as np

from apps.reads.models import Endpoint, Read, Scale
from apps.reads.presets import PRESETS
from apps.reads.scales import Spec, specs
from apps.records import cells
from apps.records.change import Change
from apps.records.datasets import Dataset
from apps.records.sheet import Sheet
from apps.records.store import Stored
from apps.records.terms import READER


def _fill_from_preset(sheet: Sheet, stored: Stored) -> None:
    for key, preset in PRESETS.items():
        fixed = {
            "scale": Scale.ORDINAL.value,
            "levels": cells.pack(preset.levels),
            "off_scale": cells.pack(preset.off_scale),
        }
        for name, value in fixed.items():
            sheet.set(name, value, (sheet["preset"] == key) & sheet.empty(name))


def _faults(spec: Spec) -> Iterator[tuple[str, str]]:
    preset = PRESETS.get(spec.preset)
    if not spec.scale:
        yield "scale", "Choose a preset, or a scale: nominal, ordinal or continuous."
    elif preset and (spec.scale, (*spec.levels,), (*spec.off_scale,)) != (
        Scale.ORDINAL,
        preset.levels,
        preset.off_scale,
    ):
        yield "preset", f"{preset.title} fixes the scale and levels. Leave them empty, or drop the preset."
    elif spec.is_continuous and spec.categories:
        yield "levels", "A continuous scale has no levels. Leave them empty."
    elif not spec.is_continuous and len(spec.levels) < 2:
        yield "levels", "List two or more levels, in their order."
    elif len(set(map(cells.fold, spec.categories))) < len(spec.categories):
        yield "off_scale", "A level is either on the scale or off it."
    elif not spec.is_continuous and spec.tolerance_pct is not None:
        yield "tolerance_pct", "Only a continuous scale has a tolerance. Leave it empty."


def _check_endpoints(change: Change) -> None:
    reads = change.stored.query("reads")
    # Which edits are refused would tell a blinded editor which levels the readers have used.
    frozen = not change.access.unblinded and "reads" in change.access.study.dataset_versions
    corrected = set(change.replaced["key"])
    for row in change.written.itertuples():
        spec = Spec.of(row)
        if fault := next(_faults(spec), None):
            change.reject(row, *fault)
        elif row.key in corrected and frozen:
            change.reject(row, "key", "The study has reads, so only an unblinded editor can change an endpoint.")
        elif row.key in corrected:
            used = reads.filter(endpoint=row.key).values_list("value", flat=True).distinct()
            if lost := sorted(value for value in used if not _fits(spec, value)):
                change.reject(
                    row, "levels", f"Stored reads have values that this would not allow: {', '.join(lost[:10])}."
                )
    for row in change.removed.itertuples():
        if frozen:
            change.reject(row, "key", "The study has reads, so only an unblinded editor can withdraw an endpoint.")
        elif reads.filter(endpoint=row.key).exists():
            change.reject(row, "key", "This endpoint has reads. Withdraw them first.")


def _fits(spec: Spec, value: str) -> bool:
    try:
        return spec.parse(value) == value
    except ValueError:
        return False


def _parse_values(sheet: Sheet, stored: Stored) -> None:
    known = specs(stored.rows("endpoints"))
    unknown = sheet.filled("endpoint")
    for key, spec in known.items():
        own = sheet["endpoint"] == key
        sheet.convert("value", spec.parse, own)
        unknown = unknown & ~own
    advice = (
        f"Use one of the study's endpoints ({', '.join(known)}), or add this one."
        if known
        else "Add this endpoint to the study first."
    )
    sheet.reject(unknown, "endpoint", advice)
    sheet.skip(sheet.given["value"] & sheet.empty("value"), "missing value")


def _check_reads(change: Change) -> None:
    dated = change.written[change.written["read_date"].notna()]
    dated = dated[dated["scan_date"].notna()]
    early = np.less(dated["read_date"].to_numpy(), dated["scan_date"].to_numpy())
    change.reject_all(dated[early], "read_date", "A scan can't be read before its scan date.")


ENDPOINTS = Dataset(
    name="endpoints",
    title="Endpoints",
    noun="endpoint",
    about="What the readers assess, and on which scale.",
    model=Endpoint,
    is_setting=True,
    terms={"key": "endpoint"},
    normalize=_fill_from_preset,
    check=_check_endpoints,
)

READS = Dataset(
    name="reads",
    title="Reads",
    noun="read",
    about="One reader's assessment of one case, on one endpoint.",
    model=Read,
    aliases={"subject": ("subject id", "patient", "patient id"), "visit": ("timepoint",)},
    terms={"visit": "visit", "endpoint": "endpoint", "reader": READER},
    normalize=_parse_values,
    check=_check_reads,
    options=lambda stored: {"endpoint": {key: key for key in specs(stored.rows("endpoints"))}},
)
