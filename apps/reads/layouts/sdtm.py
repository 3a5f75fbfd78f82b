"""What SDTM's RS and TR share: evaluators, visits, and tests that become endpoints."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations

import numpy as np

from apps.imports import grids
from apps.imports.drafts import Draft
from apps.imports.grids import plain
from apps.imports.registry import Layout
from apps.reads.layouts import values
from apps.reads.models import Role
from apps.reads.scales import Spec, specs
from apps.records import cells
from apps.records.sheet import Values

SITE_READER = "INVESTIGATOR"
#: A test with its category, method and subcategory.
Variant = tuple[str, ...]


def layout(domain: str, about: str, convert: Callable[[Draft], None]) -> Layout:
    columns = {
        "subject": ("USUBJID",),
        "visit": ("VISIT", "VISITNUM"),
        "endpoint": (f"{domain}TESTCD",),
        "reader": (f"{domain}EVALID", f"{domain}EVAL"),
        "value": (f"{domain}STRESC", f"{domain}STRESN", f"{domain}ORRES"),
        "scan_date": (f"{domain}DTC",),
        "accepted": (f"{domain}ACPTFL",),
    }
    return Layout(
        f"SDTM {domain} ({about})", "reads", ("USUBJID", f"{domain}TESTCD"), columns, convert, study="STUDYID"
    )


def convert_responses(draft: Draft) -> None:
    prepare(draft, "RS")
    variants = [draft.theirs("RSCAT"), draft.theirs("RSMETHOD"), draft.theirs("RSSCAT")]
    case = [draft.ours(name) for name in ("subject", "visit", "reader", "role", "endpoint")] + variants[::2]
    # CT for one subject and MRI for another is one endpoint. PET-CT and CT for the same scan are two.
    if grids.groups(*case).max(initial=0) == grids.groups(*case, variants[1]).max(initial=0) and not variants[2].any():
        variants[1] = grids.same("", len(draft))
    split_visits(draft, draft.ours("endpoint"), *variants)
    match_endpoints(draft, variants)


def prepare(draft: Draft, domain: str) -> None:
    evaluator, name = draft.theirs(f"{domain}EVAL"), draft.theirs(f"{domain}EVALID")
    draft.derive("role", grids.combined(_role, evaluator, name))
    draft.derive("reader", grids.combined(lambda kind, own: own or kind or SITE_READER, evaluator, name))
    visit = draft.theirs("VISIT")
    draft.derive("visit", np.where(visit == "", draft.theirs("VISITNUM"), visit))
    if "value" in draft.cells:
        standard = grids.each(draft.cells["value"], str.strip)
        original = draft.theirs(f"{domain}ORRES") if domain == "RS" else standard  # TR's may be in another unit
        draft.derive("value", np.where(standard == "", original, standard))


def _role(evaluator: str, name: str) -> str:
    if "adjudicat" in f"{evaluator} {name}".lower():
        return Role.ADJUDICATOR.value
    # SDTM leaves the evaluator empty where the investigator is the only one.
    is_site = re.search(r"investigator|\bsite\b|\blocal\b", evaluator.lower()) or not (evaluator or name)
    return (Role.SITE if is_site else Role.PRIMARY).value


def split_visits(draft: Draft, *measured: Values) -> None:
    """Where a reader assessed one thing on several dates under one label, each later date is a visit of its own."""
    visit = draft.ours("visit")
    timepoint = grids.groups(draft.ours("subject"), grids.each(visit, cells.fold))
    case = grids.groups(timepoint, draft.ours("reader"), draft.ours("role"), *measured)
    if case.max(initial=-1) + 1 == len(case):
        return
    days = grids.each(draft.ours("scan_date"), _day)
    dates: dict[int, dict[int, set]] = defaultdict(lambda: defaultdict(set))
    for at in np.flatnonzero((np.bincount(case)[case] > 1) & days.astype(bool)):
        dates[timepoint[at]][case[at]].add(days[at])
    anchors = {point: max(map(sorted, cases.values()), key=len) for point, cases in dates.items()}
    anchors = {point: found for point, found in anchors.items() if len(found) > 1}
    if not anchors:
        return
    visit = draft.cells["visit"] = visit.copy()
    for at in np.flatnonzero(np.isin(timepoint, list(anchors)) & days.astype(bool)):
        found = anchors[timepoint[at]]
        nearest = min(found, key=lambda day: abs(day - days[at]))
        if nearest != found[0]:
            visit[at] = f"{visit[at].strip()} ({nearest.isoformat()})"
    draft.notes.append(f"Visits with one label for several dates: {len(anchors):,}. Later ones get their date added.")


def _day(cell: str) -> object:
    with suppress(ValueError):
        return cells.day(cell.strip())
    return None


def match_endpoints(draft: Draft, qualifiers: list[Values]) -> None:
    """Give each test its endpoint, and skip those that have none."""
    if draft.is_mapped("endpoint") or "endpoint" not in draft.cells:
        return
    known = {plain(key): spec for key, spec in specs(draft.stored.rows("endpoints")).items()}
    codes = {plain(theirs): ours for theirs, ours in draft.mapping.get("codes", {}).get("endpoint", {}).items()}
    columns = [grids.each(draft.cells["endpoint"], str.strip), *qualifiers]
    ids = grids.groups(*columns)
    variants = list(zip(*(column[grids.firsts(ids)] for column in columns), strict=True))
    of_test: dict[str, list[Variant]] = defaultdict(list)
    for variant in variants:
        of_test[plain(variant[0])].append(variant)
    found = [_endpoint(variant, of_test[plain(variant[0])], known, codes) for variant in variants]
    keys, names = (np.array([pair[at] for pair in found], dtype=object)[ids] for at in (0, 1))
    values.list_missing(draft, np.where(keys == "", names, ""), qualifiers[0])
    draft.cells["endpoint"] = names
    keys = values.skip_missing(draft, keys)
    draft.recode("endpoint")
    draft.cells["endpoint"] = keys


def _endpoint(
    variant: Variant, rivals: list[Variant], known: dict[str, Spec], codes: dict[str, str]
) -> tuple[str, str]:
    """The key of the variant's endpoint or "", and the shortest name that tells it from the test's other variants."""
    key, telling, name = "", [], variant[0]
    criteria = values.preset_named(variant[1])
    qualifiers = [at for at in range(1, len(variant)) if variant[at]]
    for subset in (subset for size in range(len(qualifiers) + 1) for subset in combinations(qualifiers, size)):
        name = " ".join(variant[at] for at in (0, *subset))
        alike = {
            tuple(map(plain, rival))
            for rival in rivals[:100]
            if all(plain(rival[at]) == plain(variant[at]) for at in subset)
        }
        spec = known.get(plain(codes.get(plain(name), name)))
        preset = spec.preset if spec and not spec.is_continuous else ""
        if criteria and preset not in ("", criteria) and not subset and plain(name) not in codes:
            continue  # iRECIST's OVRLRESP is not RECIST's
        if len(alike) == 1:
            telling.append(name)
        # Among several criteria, an endpoint's preset says which one its key means.
        meant = preset and preset == criteria and [values.preset_named(rival[1]) for rival in alike].count(preset) == 1
        if spec and (len(alike) == 1 or meant):
            key = spec.key
    return key, telling[0] if telling else name
