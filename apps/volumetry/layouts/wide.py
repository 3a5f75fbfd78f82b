"""Titles that name a side or a structure: Left, Right-Hippocampus, amygdala_l (ml)."""

import re
from contextlib import suppress

from apps.imports import grids
from apps.imports.drafts import Draft, filled
from apps.imports.registry import Wide
from apps.volumetry import anatomy

_SIDES = {"left": "left", "l": "left", "lh": "left", "right": "right", "r": "right", "rh": "right"}
_BOTH = ("total", "both", "bilateral")
_UNITS = {"mm3": "mm3", "mm³": "mm3", "mm^3": "mm3", "cm3": "cm3", "cm³": "cm3", "cm^3": "cm3", "cc": "cm3", "ml": "ml"}
#: Names that differ between tools or their versions.
_SAME = {"thalamus-proper": "thalamus", "accumbens-area": "accumbens", "hc": "hippocampus", "hipp": "hippocampus"}


def _words(title: str) -> list[str]:
    return re.findall(r"[\w^]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", title[:100]).lower())


def _unit(title: str) -> str:
    """Only at the end: CC_Anterior is the corpus callosum."""
    words = _words(title)
    return _UNITS.get(words[-1], "") if len(words) > 1 else ""


def structure(title: str) -> dict[str, str]:
    """The side and the structure that a title names, as far as it does."""
    words = [word for word in _words(title)[: -1 if _unit(title) else None] if word not in ("volume", "vol")]
    found = {}
    for end in (0, -1):
        if words and "side" not in found and (words[end] in _SIDES or words[end] in _BOTH):
            found["side"] = _SIDES.get(words.pop(end), "total")
    with suppress(ValueError):  # no name, or one too long
        name = anatomy.structure_name("-".join(words))
        found["structure"] = _SAME.get(name, name)
    return found


def detect(draft: Draft, titles: list[str]) -> Wide:
    """A title must name a side or a known structure, so that a column such as “Left handed” stays out."""
    named = {title: structure(title) for title in titles}
    for title, fixed in named.items():
        if fixed.keys() == {"side"} and not (draft.is_mapped("structure") or "structure" in draft.cells):
            over = structure(draft.grid.headings.get(title, "")).get("structure", "")
            fixed.update({"structure": over} if over in anatomy.USUAL else {})
    wide = {}
    for title, fixed in named.items():
        is_known = fixed.get("structure") in anatomy.USUAL
        if is_known or fixed.keys() == {"side"}:
            has_side = "side" in draft.cells or "side" in draft.constants
            wide[title] = fixed if has_side else {"side": "total"} | fixed
    # A bare “Hippocampus” beside nothing else could be one side, the sum or the mean.
    return (
        wide
        if any("side" in named[title] for title in wide) or draft.is_mapped("side") or "side" in draft.cells
        else {}
    )


def finish(draft: Draft) -> None:
    """Take the unit from the titles, and skip the empty cells of a wide table or an EDC's export."""
    units = {_unit(title) for title in [*draft.wide, draft.columns.get("volume", ""), draft.columns.get("icv", "")]} - {
        ""
    }
    if len({unit == "mm3" for unit in units}) > 1:
        draft.block("The titles give the volumes and the ICV in different units. Convert them to one.", "unit")
    elif units and "unit" not in draft.cells:
        draft.derive("unit", units.pop())
    if "volume" in draft.cells and (draft.wide or draft.layout):
        failed = grids.where(draft.ours("qc"), lambda qc: qc.strip().lower().startswith("fail"))
        draft.skip(~grids.where(draft.cells["volume"], filled) & ~failed, "missing value")
