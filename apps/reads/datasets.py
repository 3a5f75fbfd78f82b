"""Endpoints, reads, adjudications and reader slots, and the checks that keep them consistent."""

from collections.abc import Iterator

import numpy as np

from apps.reads import consistency, weights
from apps.reads.models import Adjudication, Endpoint, Read, ReaderSlot, Scale
from apps.reads.presets import PRESETS
from apps.reads.scales import UNITS, Spec, parse_trigger, specs
from apps.records import cells
from apps.records.change import Change
from apps.records.datasets import Dataset
from apps.records.sheet import Sheet
from apps.records.store import Stored
from apps.records.terms import READER


def _fill_from_preset(sheet: Sheet, stored: Stored) -> None:
    for key, preset in PRESETS.items():
        fixed = {
            "scale": preset.scale,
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
        preset.scale,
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
    elif spec.weights not in weights.NAMED and spec.scale != Scale.ORDINAL:
        yield "weights", "Only an ordinal scale has a matrix of weights."
    elif spec.weights not in weights.NAMED and len(spec.weight_matrix) != len(spec.levels):
        yield "weights", f"Give the matrix a row and a column for each of the {len(spec.levels)} ordered levels."
    for name in ("response_levels", "progression_levels"):
        if not set(getattr(spec, name)) <= set(spec.levels if spec.scale == Scale.ORDINAL else ()):
            yield name, "List only levels of an ordinal scale, spelt as they are there."
    if spec.response_levels and not spec.progression_levels:
        yield "progression_levels", "A response counts only before progression, so say which levels that is."
    elif set(spec.response_levels) & set(spec.progression_levels):
        yield "progression_levels", "A level is either a response or progression."
    elif lacking := [basis for basis in spec.trigger if basis not in (*UNITS, *spec.outcomes)]:
        yield "trigger", f"{lacking[0]} needs response criteria: a preset, or response and progression levels."


def _check_endpoints(change: Change) -> None:
    reads = change.stored.query("reads")
    # Which edits are refused would tell a blinded editor which levels the readers have used.
    frozen = not change.access.unblinded and "reads" in change.access.study.dataset_versions
    corrected = set(change.replaced["key"])
    for row in change.written.itertuples():
        spec = Spec.of(row)
        if fault := next(_faults(spec), None):
            change.reject(row, *fault)
        elif spec.preset and (row.response_levels or row.progression_levels):
            change.reject(row, "preset", "A preset fixes its response and progression levels. Leave them empty.")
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


def _known_endpoints(sheet: Sheet, stored: Stored) -> dict[str, Spec]:
    known = specs(stored.rows("endpoints"))
    unknown = sheet.filled("endpoint")
    for key in known:
        unknown = unknown & (sheet["endpoint"] != key)
    advice = (
        f"Use one of the study's endpoints ({', '.join(known)}), or add this one."
        if known
        else "Add this endpoint to the study first."
    )
    sheet.reject(unknown, "endpoint", advice)
    return known


def _parse_values(sheet: Sheet, stored: Stored) -> None:
    for key, spec in _known_endpoints(sheet, stored).items():
        sheet.convert("value", spec.parse, sheet["endpoint"] == key)
    sheet.skip(sheet.given["value"] & sheet.empty("value"), "missing value")


def _require_endpoint(sheet: Sheet, stored: Stored) -> None:
    _known_endpoints(sheet, stored)


def _endpoint_options(stored: Stored) -> dict[str, dict[str, str]]:
    return {"endpoint": {key: key for key in specs(stored.rows("endpoints"))}}


def _check_reads(change: Change) -> None:
    dated = change.written[change.written["read_date"].notna()]
    dated = dated[dated["scan_date"].notna()]
    early = np.less(dated["read_date"].to_numpy(), dated["scan_date"].to_numpy())
    change.reject_all(dated[early], "read_date", "A scan can't be read before its scan date.")
    consistency.keep_adjudicated_reads(change)


ENDPOINTS = Dataset(
    name="endpoints",
    title="Endpoints",
    noun="endpoint",
    about="What the readers assess, and on which scale.",
    model=Endpoint,
    is_setting=True,
    terms={"key": "endpoint"},
    parsers={"weights": weights.parse, "trigger": parse_trigger},
    normalize=_fill_from_preset,
    check=_check_endpoints,
)

READS = Dataset(
    name="reads",
    title="Reads",
    noun="read",
    about="One reader's assessment of one case, on one endpoint.",
    model=Read,
    terms={"visit": "visit", "endpoint": "endpoint", "reader": READER},
    normalize=_parse_values,
    check=_check_reads,
    options=_endpoint_options,
)

ADJUDICATIONS = Dataset(
    name="adjudications",
    title="Adjudications",
    noun="adjudication",
    about="An adjudicator's choice between the primary readers of a subject, a timepoint, an image or a lesion.",
    model=Adjudication,
    terms={"visit": "visit", "endpoint": "endpoint", "adjudicator": READER, "chosen": READER},
    normalize=_require_endpoint,
    check=consistency.check_adjudications,
    options=_endpoint_options,
)

READER_SLOTS = Dataset(
    name="reader_slots",
    title="Reader slots",
    noun="reader slot",
    about="Who filled a slot such as RADIOLOGIST 1 for each subject, so that scorecards describe people.",
    model=ReaderSlot,
    terms={"slot": READER, "reader": READER},
    check=consistency.check_slots,
)
