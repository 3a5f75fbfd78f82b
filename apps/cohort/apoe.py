"""APOE status, as the ways in which studies record it."""

import re

from apps.records.cells import fold

_GENOTYPE = re.compile(r"(?:apo)?[eε]?([234])[/,_| -]?[eε]?([234])")
_WORDS = {
    **dict.fromkeys(["carrier", "yes", "positive", "true"], "carrier"),
    **dict.fromkeys(["non-carrier", "noncarrier", "no", "negative", "false"], "non-carrier"),
    **{count + ending: count for count in "012" for ending in ("", ".0")},
}


def parse(cell: str) -> str:
    folded = fold(cell)
    if found := _GENOTYPE.fullmatch(folded):
        return "/".join(sorted(found.groups()))
    if folded not in _WORDS:
        raise ValueError("Use a genotype such as 3/4, the number of ε4 alleles (0, 1 or 2), carrier or non-carrier.")
    return _WORDS[folded]


def carries_e4(status: str) -> bool:
    return status in ("1", "2", "carrier") or status.endswith("4")
