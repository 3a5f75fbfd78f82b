"""Reads' values by endpoint: their codes, their missing marks, and the endpoints that the study lacks."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from apps.imports import grids
from apps.imports.drafts import CODES_SHOWN, Draft, filled, parses, recoded
from apps.imports.grids import plain
from apps.reads.presets import PRESETS
from apps.reads.scales import Spec, specs
from apps.records import cells
from apps.records.sheet import Values, distinct

#: The share of a test's values that a preset must know, to be offered for it.
_FITTING = 0.9
#: “PR - Partial response” or “Stable disease (SD)”.
_CODE_AND_NAME = re.compile(r"(.+?)(?: [-–] |[:=(])(.+?)\)?")


def finish(draft: Draft) -> None:
    if "endpoint" not in draft.cells or "value" not in draft.cells:
        return
    known = specs(draft.stored.rows("endpoints"))
    by_spelling = {cells.fold(key): key for key in known}
    keys = grids.each(draft.cells["endpoint"], lambda cell: by_spelling.get(cells.fold(cell), ""))
    if (keys == "").any():
        list_missing(draft, np.where(keys == "", draft.cells["endpoint"], ""))
        if draft.wide and "endpoint" not in draft.constants | draft.columns:
            keys = skip_missing(draft, keys)
    present = [known[key] for key in distinct(keys)[1] if key]
    values = draft.cells["value"] = draft.cells["value"].copy()
    draft.numeric["value"] = np.zeros(len(draft), dtype=bool)
    for spec in present:
        own = keys == spec.key
        general = draft.codes("value")
        if spec.is_continuous and not all(other.is_continuous for other in present):
            # 1 may stand for CR, but a diameter of 1 doesn't.
            general = {code: level for code, level in general.items() if not parses(cells.number, code)}
        values[own] = grids.each(values[own], partial(_value, spec, general | _own_codes(draft, spec.key)))
        if spec.is_continuous:
            draft.numeric["value"] |= own
    for spec in present:
        if not spec.is_continuous:
            draft.check_codes(f"value:{spec.key}", spec.key, spec.parse, spec.categories, keys == spec.key)


def _own_codes(draft: Draft, key: str) -> dict[str, str]:
    scoped = [name for name in draft.mapping.get("codes", ()) if cells.fold(name) == cells.fold(f"value:{key}")]
    return draft.codes(scoped[0]) if scoped else {}


def _value(spec: Spec, codes: dict[str, str], cell: str) -> str:
    cell = recoded(codes, cell) if codes else cell
    if (
        not spec.is_continuous
        and not parses(spec.parse, cell)
        and (both := _CODE_AND_NAME.fullmatch(cell[:200].strip()))
    ):
        with suppress(ValueError):
            if spec.parse(both[1].strip()) == spec.parse(both[2].strip()):
                return both[1]
    return cell if filled(cell) or parses(spec.parse, cell) else ""


def skip_missing(draft: Draft, keys: Values) -> Values:
    """Leave out the rows whose key is empty, under the endpoint that they would need, and return the others' keys."""
    if len(keys) and not (keys != "").any() and not draft.questions:
        held = ", ".join(distinct(draft.cells["endpoint"])[1][:40])
        has = ", ".join(specs(draft.stored.rows("endpoints"))) or "none yet"
        advice = "Add an endpoint with one of these keys, or map a code to an endpoint."
        draft.block(f"Nothing in the file fits the study's endpoints ({has}). It holds: {held}. {advice}", "endpoint")
    draft.skip_by(np.where(keys == "", "no endpoint " + draft.cells["endpoint"], ""))
    return keys[keys != ""]


def list_missing(draft: Draft, names: Values, criteria: Values | None = None) -> None:
    """Describe the endpoints that the rows with a name would need, so that the import page can offer to add them."""
    names = grids.each(names, str.strip)
    for name in [name for name in distinct(names)[1] if name][:CODES_SHOWN]:
        own = np.flatnonzero(names == name)
        held = Counter(filter(None, map(filled, draft.ours("value")[own[:5000]])))
        hint = "" if criteria is None else criteria[own[0]]
        draft.missing_endpoints.append({"key": name[:100], "rows": len(own), **_suggest(name, hint, held)})


def preset_named(text: str) -> str:
    """The preset that a category or a title names, such as “RECIST 1.1”, “iRECIST” or “RECIST”."""
    for key, preset in PRESETS.items():
        if plain(text) in (plain(key), plain(preset.title), plain(key).rstrip("0123456789")):
            return key
    return ""


def _suggest(name: str, criteria: str, held: Counter[str]) -> dict[str, Any]:
    def known(key: str) -> int:
        preset = PRESETS[key]
        spellings = set(map(cells.fold, [*preset.levels, *preset.off_scale, *preset.names]))
        return sum(count for value, count in held.items() if cells.fold(value) in spellings)

    numeric = sum(count for value, count in held.items() if parses(cells.number, value))
    measured = numeric >= _FITTING * held.total() > 0 and (
        len(held) > 10 or not all(parses(cells.integer, v) for v in held)
    )
    fitting = [key for key in PRESETS if known(key) >= _FITTING * held.total() > 0]
    fitting.sort(key=lambda key: (key != preset_named(criteria), -known(key)))
    preset = "" if measured else preset_named(name) or next(iter(fitting), "")
    return {"preset": preset, "scale": "continuous" if measured else "", "values": sorted(held)[:12]}
