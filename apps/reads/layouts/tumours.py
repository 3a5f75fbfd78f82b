"""SDTM TR: each reader's own lesions, and the sum of their diameters as RECIST 1.1 defines it."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial

import numpy as np

from apps.imports import grids, notation
from apps.imports.drafts import Draft, filled, parses
from apps.imports.grids import plain
from apps.imports.notation import Ambiguous
from apps.reads.layouts import sdtm
from apps.records import cells
from apps.records.sheet import Mask, Values

TU = ("USUBJID", "TUTESTCD", "TULNKID")
SUM = "SUMDIAM"
_LONG, _SHORT = ("LDIAM", "DIAMETER"), ("SAXIS", "LPERP")
#: A subject, an evaluator's name and a lesion's id.
Lesion = tuple[str, str, str]


def convert(draft: Draft) -> None:
    sdtm.prepare(draft, "TR")
    if "value" not in draft.cells or "endpoint" not in draft.cells:
        return
    _settle_sizes(draft)
    in_cm = grids.where(
        draft.theirs("TRSTRESU" if "STRES" in draft.columns.get("value", "").upper() else "TRORRESU"), _is_cm
    )
    if in_cm.any():
        draft.derive("value", np.where(in_cm, grids.each(draft.cells["value"], _to_mm), draft.cells["value"]))
    link = draft.theirs("TRLNKID")
    sdtm.split_visits(draft, draft.cells["endpoint"], link)
    # Each reader picks their own lesions, so one reader's T01 need not be another's.
    draft.derive("lesion", grids.combined(lambda own, name: own and f"{own} ({name[:30]})", link, draft.ours("reader")))
    if not draft.is_mapped("endpoint") and not (draft.theirs("TRTESTCD") == SUM).any():
        _add_sums(draft)
    sdtm.match_endpoints(draft, [draft.theirs("TRCAT")])


def _settle_sizes(draft: Draft) -> None:
    """Before any arithmetic: 2,325 needs its column, and “TOO SMALL TO MEASURE” has its number in TRSTRESN."""
    given, number = draft.cells["value"], draft.theirs("TRSTRESN")
    if not draft.is_mapped("value") and number.any():
        given = np.where((number != "") & ~grids.where(given, partial(parses, cells.number)), number, given)
    [sizes] = notation.numbers([given], draft.mapping.get("decimal", ""), draft.grid.point_is_decimal)
    settled = sizes != given
    draft.cells["value"] = given.copy()
    draft.cells["value"][settled] = [_written(_size(cell)) for cell in sizes[settled]]


def _is_cm(unit: str) -> bool:
    return unit.lower() == "cm"


def _to_mm(cell: str) -> str:
    size = _size(cell)
    return cell if math.isnan(size) else _written(size * 10)


def _size(cell: str) -> float:
    with suppress(ValueError):
        return cells.number(cell.strip())
    return math.nan


def _written(size: float) -> str:
    """With more than three decimals, so that it can't be taken for thousands."""
    return f"{size:.6f}"


def _add_sums(draft: Draft) -> None:
    test, link = grids.each(draft.theirs("TRTESTCD"), str.upper), draft.theirs("TRLNKID")
    target = grids.combined(_is_target, draft.theirs("TRGRPID"), link).astype(bool) & np.isin(test, _LONG + _SHORT)
    if not target.any():
        return
    wanted = {plain(key) for key in draft.stored.rows("endpoints")["key"]} | set(map(plain, draft.codes("endpoint")))
    if not any(key.startswith(plain(SUM)) for key in wanted):
        draft.missing_endpoints.append(
            {"key": SUM, "rows": int(target.sum()), "preset": "recist-sod", "scale": "", "values": []}
        )
        draft.notes.append(f"With an endpoint {SUM}, each reader's sum of target diameters is derived.")
        return
    sums = _sums(draft, np.flatnonzero(target), _counted(draft, test, link, target), link)
    whole = {at: total for at, total in sums.items() if not math.isnan(total)}
    count = len(draft)
    draft.take(np.array([*range(count), *whole], dtype=np.intp))
    draft.cells["lesion"] = draft.ours("lesion")
    draft.cells["endpoint"][count:], draft.cells["lesion"][count:] = SUM, ""
    draft.cells["value"][count:] = list(map(_written, whole.values()))
    draft.notes.append(
        f"Derived {len(whole):,} sums of target diameters, with the short axis for lymph nodes. They count as rows. "
        f"{len(sums) - len(whole):,} assessments have none, because a target lesion lacks one diameter that counts."
    )


def _is_target(group: str, link: str) -> bool:
    if re.search("target|new", plain(group)):
        return plain(group).startswith("target")
    return bool(re.search(r"(?<![a-z])(?<!non[-_ ])(t|tl|target)[-_ ]?\d", link.lower()))


def _counted(draft: Draft, test: Values, link: Values, target: Mask) -> Mask:
    """The rows that hold the diameter that counts: the short axis of a node, and the longest of any other lesion."""
    owner = [draft.theirs("USUBJID"), _evaluators(draft.theirs("TREVAL"), draft.theirs("TREVALID")), link]
    lesion = grids.groups(*owner)
    long, short, axis = (
        np.isin(lesion, lesion[target & np.isin(test, tests)]) for tests in (("LDIAM",), _SHORT, ("SAXIS",))
    )
    places = _places(draft)
    place = draft.theirs("TRLOC", "TULOC")
    place = np.where(place == "", grids.combined(lambda *own: _place(places, *own), *owner), place)
    # A file that gives a short axis for only some lesions has marked its nodes.
    marked = (target & ~axis).any() and axis.any()
    unsure, answer = target & long & short & (place == "") & (not marked), draft.mapping.get("nodes")
    if unsure.any() and not answer:
        raise Ambiguous(
            "nodes",
            "The sum of diameters takes a lymph node's short axis, and this TR gives both axes without saying which "
            "lesions are nodes. Upload it in one zip with its TU. Without one, what is known?",
            {"none": "No target lesion is a lymph node", "unknown": "Load the diameters without those sums"},
        )
    node = np.where(place == "", axis if marked else ~long, grids.where(place, _is_node))
    diameter = np.isin(lesion, lesion[target & (test == "DIAMETER")])
    by_short = np.where(axis, "SAXIS", "LPERP")
    counted = test == np.where(diameter, "DIAMETER", np.where(node & short, by_short, "LDIAM"))
    return counted & ~unsure if answer == "unknown" else counted


def _is_node(place: str) -> bool:
    return bool(re.search(r"\bnodes?\b|(?<!extra)(?<!non-)(?<!extra-)nodal", place.lower()))


def _evaluators(kind: Values, name: Values) -> Values:
    return grids.combined(lambda *own: plain(" ".join(own)), kind, name)


def _places(draft: Draft) -> dict[Lesion, str]:
    """Where each lesion is, from a TU in the same zip or workbook."""
    places: dict[Lesion, str] = {}
    for grid in draft.siblings():
        titles = {title.upper(): at for at, title in enumerate(grid.header) if title.upper().startswith(("TU", "USUB"))}
        given = {title: grids.each(grid.columns[at], filled) for title, at in titles.items()}
        if given.keys() >= {*TU, "TULOC"}:
            blank = grids.same("", len(grid.rows))
            names = _evaluators(given.get("TUEVAL", blank), given.get("TUEVALID", blank))
            places.update(zip(zip(given["USUBJID"], names, given["TULNKID"], strict=True), given["TULOC"], strict=True))
    return places


def _place(places: dict[Lesion, str], subject: str, evaluator: str, link: str) -> str:
    return places.get((subject, evaluator, link)) or places.get((subject, "", link), "")


def _sums(draft: Draft, rows: np.ndarray, counted: Mask, link: Values) -> dict[int, float]:
    """By each assessment's first row, its sum: NaN unless it covers every target lesion that the reader follows."""
    reader = grids.groups(draft.ours("subject"), draft.ours("reader"), draft.ours("role"), draft.theirs("TRCAT"))
    assessment = grids.groups(reader, grids.each(draft.ours("visit"), cells.fold))
    sizes, origins = grids.each(draft.cells["value"], _size), grids.each(link, _origins)
    subjects, names, elsewhere = draft.ours("subject"), draft.ours("reader"), _stored_targets(draft)
    followed: dict[int, set[str]] = defaultdict(set)
    first: dict[int, int] = {}
    measured: dict[int, dict[str, float]] = defaultdict(dict)
    covered: dict[int, set[str]] = defaultdict(set)
    for at, who, when in zip(rows.tolist(), reader[rows].tolist(), assessment[rows].tolist(), strict=True):
        if who not in followed:
            followed[who] |= elsewhere[subjects[at].strip(), names[at][:30]]
        followed[who] |= origins[at]
        first.setdefault(when, at)
        if counted[at]:
            same = measured[when].get(link[at], sizes[at]) == sizes[at]
            measured[when][link[at]] = sizes[at] if same else math.nan
            covered[when] |= origins[at]
    return {
        at: sum(measured[when].values()) if covered[when] == followed[reader[at]] else math.nan
        for when, at in first.items()
    }


def _stored_targets(draft: Draft) -> dict[tuple[str, str], set[str]]:
    """By subject and reader, the stored targets that the file lacks, as one that corrects a single lesion does."""
    stored = draft.stored.query("reads").exclude(lesion="").values_list("subject", "lesion").distinct()
    given = zip(grids.each(draft.ours("subject"), str.strip), draft.ours("lesion"), strict=True)
    targets: dict[tuple[str, str], set[str]] = defaultdict(set)
    for subject, lesion in set(stored).difference(given):
        link, _, name = lesion.partition(" (")
        if _is_target("", link):
            targets[subject, name[:-1]] |= _origins(link)
    return targets


def _origins(link: str) -> frozenset[str]:
    """The baseline lesions behind one that has split, T01.1, or merged, T02/T03."""
    return frozenset(re.sub(r"(?<=\d)\.\d+$", "", part.strip()) for part in link.split("/"))
