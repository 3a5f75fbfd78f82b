"""The fixed cohorts of peers, and the rules that keep any one peer from showing through them."""

import re
from collections.abc import Mapping, Set
from functools import lru_cache

from apps.records.cells import fold

ALL = "all"
FEWEST_PEERS, FEWEST_ORGANIZATIONS = 5, 3
#: A cohort's name comes from here, never from what a tenant typed. Each area has its other spellings.
AREAS = {
    "cardiology": ("cardiovascular",),
    "dermatology": (),
    "endocrinology": ("metabolic", "metabolism"),
    "gastroenterology": ("GI",),
    "hematology": ("haematology",),
    "hepatology": (),
    "immunology": (),
    "infectious disease": ("infectious diseases",),
    "musculoskeletal": ("MSK", "orthopedics", "orthopaedics"),
    "nephrology": ("renal",),
    "neurology": ("CNS", "neuroscience"),
    "oncology": ("cancer",),
    "ophthalmology": (),
    "psychiatry": (),
    "respiratory": ("pulmonology",),
    "rheumatology": (),
}
_AREA_OF = {fold(spelling): area for area, others in AREAS.items() for spelling in (area, *others)}
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_PHASES = ("1", "1/2", "2", "2/3", "3", "4")
_BANDS = ((100, "100+"), (50, "50-99"), (20, "20-49"), (10, "10-19"), (FEWEST_PEERS, "5-9"))


def standard_phase(typed: str) -> str:
    """“Phase IIb” is 2. Empty if it is none of the standard phases."""
    parts = (part.rstrip("ab") for part in re.split("[/-]", fold(typed).replace("phase", "")))
    phase = "/".join(_NUMERALS.get(part, part) for part in parts)
    return phase if phase in _PHASES else ""


@lru_cache(1024)
def cohorts_of(area: str, phase: str) -> tuple[str, ...]:
    named = {"area": _AREA_OF.get(fold(area)), "phase": standard_phase(phase)}
    return ALL, *(f"{kind}:{name}" for kind, name in named.items() if name)


def label(cohort: str) -> str:
    kind, _, name = cohort.partition(":")
    return "All studies" if cohort == ALL else f"Phase {name}" if kind == "phase" else name.capitalize()


def banded(count: int) -> str:
    return next(band for least, band in _BANDS if count >= least)


def safe(members: Mapping[str, Set[int]], organization_of: Mapping[int, int]) -> list[str]:
    """The cohorts that may be shown, given each one's studies and each study's organization of the viewer's kind."""

    def is_crowd(studies: Set[int]) -> bool:
        return len(studies) >= FEWEST_PEERS and len({organization_of[pk] for pk in studies}) >= FEWEST_ORGANIZATIONS

    def is_few(studies: Set[int]) -> bool:
        return 0 < len(studies) < FEWEST_PEERS

    shown: list[str] = []
    for cohort in sorted(members, key=lambda name: (name != ALL, -len(members[name]), name)):
        own, kind = members[cohort], cohort.partition(":")[0]
        siblings = (members[other] for other in shown if other.startswith(f"{kind}:"))
        # What a viewer could reach by subtraction: from its parent, from another cohort, or with all its siblings.
        differences = [own ^ members[other] for other in shown] + [set(members[ALL]).difference(own, *siblings)]
        if is_crowd(own) and not any(map(is_few, differences)):
            shown.append(cohort)
    return shown
